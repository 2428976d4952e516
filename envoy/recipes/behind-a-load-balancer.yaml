# Behind a load balancer or CDN that appends the client's address to X-Forwarded-For.
#
# Envoy must be reachable only through it: whoever connects directly can name any address.
# docs/gateways/envoy.md has the hops of the common ones.

# Set these in envoy.yaml's HTTP connection manager.
http_connection_manager:
  use_remote_address: true
  # The client's place in X-Forwarded-For, counted from the right. One too many lets a client
  # choose its address; one too few judges the load balancer's.
  xff_num_trusted_hops: 1

# Set these in the filter's config.
botauth:
  client_address: forwarded
