# The filter of fail-open.yaml. Envoy reads this again when a new file is moved onto its name.

resources:
  - "@type": type.googleapis.com/envoy.config.core.v3.TypedExtensionConfig
    name: botauth
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.filters.http.wasm.v3.Wasm
      config:
        name: botauth
        configuration:
          "@type": type.googleapis.com/google.protobuf.Struct
          value:
            hosts: [example.com, "*.example.com"]
            client_address: connection
            service_cluster: botauth
            dry_run: true
            rules:
              - {name: signed-google, bot: google-agent, proof: signature, action: allow}
              - {name: google, bot: google-agent, action: allow}
              - {name: impostors, status: [spoofed, invalid], action: deny}
        vm_config:
          runtime: envoy.wasm.runtime.v8
          code:
            local:
              filename: /etc/botauth/botauth.wasm
        # Envoy warns that this is deprecated. But under its successor, failure_policy: FAIL_OPEN,
        # the requests that were under way at the crash get 503.
        fail_open: true
        # Without effect here. reload-on-crash changes it, so that Envoy sees a new config.
        reload_config: {backoff: {base_interval: 1s}} # STAMP
