# Should the module crash, no request gets an error: all pass unlabelled until it is reloaded.
#
# Envoy does not reload a module that fails open. It does when the filter's config changes, so the
# filter moves to a file of its own, which reload-on-crash changes when Envoy logs a crash.

# Replace the botauth entry of http_filters with this.
botauth_filter:
  name: botauth
  config_discovery:
    type_urls: [type.googleapis.com/envoy.extensions.filters.http.wasm.v3.Wasm]
    config_source:
      path_config_source: {path: /etc/botauth/fail-open-filter.yaml}

# Add these at the top level. Envoy reads no config from files without them.
bootstrap:
  node: {id: site, cluster: site}
