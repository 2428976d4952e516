# Envoy 1.36 or later in front of one site, with botauth.
#
# Copy this file and set the lines that end in a name in capitals (`make run` does just that).
# Then run `botauth serve` and `envoy -c envoy.yaml`. To end TLS here, add a transport_socket to
# the filter chain.

admin:
  # Whoever reaches this can stop Envoy, so it stays on loopback.
  address:
    socket_address: {address: 127.0.0.1, port_value: 9901} # ADMIN

overload_manager:
  resource_monitors:
    - name: envoy.resource_monitors.global_downstream_max_connections
      typed_config:
        "@type": type.googleapis.com/envoy.extensions.resource_monitors.downstream_connections.v3.DownstreamConnectionsConfig
        max_active_downstream_connections: 50000

static_resources:
  listeners:
    - name: site
      address:
        socket_address: {address: 0.0.0.0, port_value: 8080} # LISTEN
      per_connection_buffer_limit_bytes: 32768
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: site
                request_headers_timeout: 30s

                # The client is whoever connected. With Envoy's default, false, a client names its
                # own address in X-Forwarded-For. Behind a load balancer or CDN, set the hops to
                # the number that it adds, and client_address below to `forwarded`.
                use_remote_address: true
                xff_num_trusted_hops: 0

                # A signature covers the path as it was sent, so nothing may rewrite it first.
                normalize_path: false
                merge_slashes: false
                path_with_escaped_slashes_action: KEEP_UNCHANGED

                # Drops a client's own x-botauth-* headers before routing, and whether or not the
                # filter runs. PHP and CGI read x_botauth_status as x-botauth-status.
                early_header_mutation_extensions:
                  - name: envoy.http.early_header_mutation.header_mutation
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.http.early_header_mutation.header_mutation.v3.HeaderMutation
                      mutations:
                        - remove_on_match:
                            key_matcher:
                              safe_regex: {regex: "(?i)x[^a-z0-9]botauth[^a-z0-9].*"}

                http_filters:
                  - name: botauth
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.wasm.v3.Wasm
                      config:
                        name: botauth
                        configuration:
                          "@type": type.googleapis.com/google.protobuf.Struct
                          value:
                            hosts: [example.com, "*.example.com"] # HOSTS
                            client_address: connection
                            service_cluster: botauth
                            # Refuses nothing, and logs what it would refuse. Turn it off once
                            # the log shows only what you mean to refuse.
                            dry_run: true
                            rules:
                              - {name: signed-google, bot: google-agent, proof: signature, action: allow}
                              # Google signs only some requests; the rest are proven by address.
                              - {name: google, bot: google-agent, action: allow}
                              - {name: impostors, status: [spoofed, invalid], action: deny}
                        vm_config:
                          runtime: envoy.wasm.runtime.v8
                          code:
                            local:
                              filename: /etc/botauth/botauth.wasm # MODULE
                        # Should the module crash, the worker's next request loads it afresh and
                        # is served. Envoy answers 503 to requests that were inside it, and to any
                        # within the backoff of the last load, so that is short. FAIL_OPEN would
                        # leave the filter off until Envoy restarts.
                        failure_policy: FAIL_RELOAD
                        reload_config:
                          backoff: {base_interval: 0.01s}
                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router

                route_config:
                  virtual_hosts:
                    - name: site
                      domains: ["*"]
                      routes:
                        - match: {prefix: /}
                          # Long downloads may finish; a stream idle for five minutes still ends.
                          route: {cluster: origin, timeout: 0s}
                upgrade_configs:
                  - upgrade_type: websocket

                access_log:
                  - name: envoy.access_loggers.stdout
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                      log_format:
                        json_format:
                          time: "%START_TIME%"
                          client_address: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
                          method: "%REQ(:METHOD)%"
                          authority: "%REQ(:AUTHORITY)%"
                          path: "%REQ(:PATH)%"
                          status: "%RESPONSE_CODE%"
                          bytes: "%BYTES_SENT%"
                          duration_ms: "%DURATION%"
                          user_agent: "%REQ(USER-AGENT)%"
                          retry_after: "%RESP(RETRY-AFTER)%"
                          # The verdict, as a string of JSON. Null for an ordinary visitor.
                          botauth: "%FILTER_STATE(wasm.botauth:PLAIN)%"

  clusters:
    - name: origin
      type: STRICT_DNS
      dns_lookup_family: V4_PREFERRED
      connect_timeout: 5s
      load_assignment:
        cluster_name: origin
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: {address: 127.0.0.1, port_value: 3000} # UPSTREAM

    # `botauth serve`. The filter calls it only for evidence that the worker does not hold.
    - name: botauth
      type: STRICT_DNS
      dns_lookup_family: V4_PREFERRED
      connect_timeout: 1s
      # On HTTP/2, slow lookups share a connection and hold up no others.
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          explicit_http_config:
            http2_protocol_options:
              connection_keepalive: {interval: 10s, timeout: 5s}
      # Envoy's defaults refuse lookups past 1,024 at once, which a cold start under load can reach.
      circuit_breakers:
        thresholds:
          - {max_requests: 16384, max_pending_requests: 16384}
      load_assignment:
        cluster_name: botauth
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: {address: 127.0.0.1, port_value: 8053} # SERVICE
