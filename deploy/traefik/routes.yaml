# The dynamic half of traefik.yaml.

http:
  routers:
    site:
      entryPoints: [web]
      rule: PathPrefix(`/`)
      middlewares: [botauth] # Behind an HTTP load balancer or CDN: [botauth-behind-proxy]
      service: origin
    botauth:
      entryPoints: [botauth]
      rule: PathPrefix(`/auth`)
      service: botauth-or-pass

  middlewares:
    botauth:
      forwardAuth:
        address: http://127.0.0.1:8054/auth
        trustForwardHeader: false
        # Traefik drops every header of the client's that matches, then copies the service's. PHP
        # and CGI read x_botauth_status as x-botauth-status.
        authResponseHeadersRegex: &ours "(?i)^x[^a-z0-9]botauth[^a-z0-9]"
        maxResponseBodySize: 65536

    botauth-behind-proxy:
      chain:
        middlewares: [botauth-distrust, botauth-hops]
    # A load balancer passes these on from its client, and Traefik would believe them.
    botauth-distrust:
      headers:
        customRequestHeaders: {X-Forwarded-Host: "", X-Forwarded-Method: "", X-Forwarded-Uri: ""}
    botauth-hops:
      forwardAuth:
        # The number of entries that your load balancers add to X-Forwarded-For.
        address: http://127.0.0.1:8054/auth/hops/1
        trustForwardHeader: true
        authResponseHeadersRegex: *ours
        maxResponseBodySize: 65536

  services:
    origin:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:3000
    botauth:
      loadBalancer:
        serversTransport: botauth
        servers:
          - url: http://127.0.0.1:8053
    botauth-or-pass:
      failover:
        service: botauth
        fallback: ping@internal
        errors:
          # Traefik's own, for a service that is gone or hung. A 503 is the service's refusal.
          status: ["502", "504"]

  serversTransports:
    botauth:
      maxIdleConnsPerHost: 64
      forwardingTimeouts:
        dialTimeout: 1s
        # Keep this above the config's timeout_ms.
        responseHeaderTimeout: 5s
        idleConnTimeout: 1m
