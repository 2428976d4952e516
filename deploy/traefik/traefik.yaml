# Traefik 3.7 or later in front of one site, with botauth. Set the addresses here and in
# routes.yaml, then run `botauth serve --config botauth.yaml` and, in this folder, `traefik`.
#
# While the service is down, every request passes unlabelled.

global:
  checkNewVersion: false
  sendAnonymousUsage: false

providers:
  file:
    filename: routes.yaml

entryPoints:
  web:
    address: ":8080"
    http:
      # A signature covers the path as it was sent. Turn this on if a router guards by path: a
      # signature over a path with // or /../ then fails.
      sanitizePath: false
      # A request too large for the service must not look like an outage.
      maxHeaderBytes: 61440
    # Behind a load balancer, name its addresses in one of these two ways. With the second, also
    # change the site's middleware in routes.yaml.
    # proxyProtocol: {trustedIPs: [10.0.0.0/8]}
    # forwardedHeaders: {trustedIPs: [10.0.0.0/8]}

  # forwardAuth alone answers 500 when the service is down. It calls this instead, which passes the
  # call on unchanged, and falls back to the 200 of `ping`.
  botauth:
    address: 127.0.0.1:8054
    forwardedHeaders:
      trustedIPs: [127.0.0.1/32]
      notAppendXForwardedFor: true

ping:
  manualRouting: true
  terminatingStatusCode: 200
