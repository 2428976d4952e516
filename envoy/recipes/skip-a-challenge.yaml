# Signed Google-Agent skips an ext_authz bot challenge that everyone else still meets.

# Set these in the filter's config.
botauth:
  rules:
    - {name: signed-google, bot: google-agent, proof: signature, action: allow}
    - {name: impostors, status: [spoofed, invalid], action: deny}

# Put these after botauth in http_filters, in place of your ext_authz filter. envoy.yaml drops a
# client's own x-botauth-rule before any filter runs.
http_filters:
  - name: challenge
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
      xds_matcher:
        matcher_tree:
          input:
            name: rule
            typed_config:
              "@type": type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
              header_name: x-botauth-rule
          exact_match_map:
            map:
              signed-google:
                action:
                  name: skip
                  typed_config:
                    "@type": type.googleapis.com/envoy.extensions.filters.common.matcher.action.v3.SkipFilter
      # Your ext_authz filter, as it is today.
      extension_config:
        name: envoy.filters.http.ext_authz
        typed_config:
          "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
          http_service:
            server_uri: {uri: "http://challenge", cluster: challenge, timeout: 30s}
          allowed_headers:
            patterns: [{exact: cookie}]

# Add these to the clusters.
clusters:
  - name: challenge
    load_assignment:
      cluster_name: challenge
      endpoints:
        - lb_endpoints:
            - endpoint:
                address:
                  socket_address: {address: 127.0.0.1, port_value: 9000}
