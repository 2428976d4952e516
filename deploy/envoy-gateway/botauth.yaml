# botauth on a Gateway of Envoy Gateway 1.7 or later. Apply ../kubernetes/botauth.yaml first.
# Set the image and the hosts, and put your Gateway's name and namespace for `site` and `default`.

apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: site
  namespace: default
spec:
  gatewayClassName: eg
  # On a Gateway that you already have, add just this.
  infrastructure:
    parametersRef: {group: gateway.envoyproxy.io, kind: EnvoyProxy, name: botauth}
  listeners:
    - {name: http, protocol: HTTP, port: 80}
---
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: EnvoyProxy
metadata:
  name: botauth
  namespace: default
spec:
  provider:
    type: Kubernetes
    kubernetes:
      envoyService:
        # Otherwise the address of a node stands in for the client's.
        externalTrafficPolicy: Local
  # By default Wasm runs after ext_authz and Lua, which then cannot read the verdict.
  filterOrder:
    - {name: envoy.filters.http.wasm, before: envoy.filters.http.lua}
    - {name: envoy.filters.http.wasm, before: envoy.filters.http.ext_authz}
  # A Wasm extension cannot name a backend, so the service's cluster goes into the bootstrap.
  bootstrap:
    type: JSONPatch
    jsonPatches:
      - op: add
        path: /static_resources/clusters/-
        value:
          name: botauth
          type: STRICT_DNS
          dns_lookup_family: V4_PREFERRED
          connect_timeout: 1s
          typed_extension_protocol_options:
            envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
              "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
              explicit_http_config:
                http2_protocol_options:
                  connection_keepalive: {interval: 10s, timeout: 5s}
          circuit_breakers:
            thresholds:
              - {max_requests: 16384, max_pending_requests: 16384}
          load_assignment:
            cluster_name: botauth
            endpoints:
              - lb_endpoints:
                  - endpoint:
                      address:
                        socket_address: {address: botauth.botauth.svc.cluster.local, port_value: 8053}
---
# A Gateway takes one ClientTrafficPolicy. If yours has one, add these settings to it.
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: ClientTrafficPolicy
metadata:
  name: botauth
  namespace: default
spec:
  targetRefs:
    - {group: gateway.networking.k8s.io, kind: Gateway, name: site}
  headers:
    # Drops a client's own x-botauth-* headers before routing, and whether or not the filter runs.
    earlyRequestHeaders:
      removeOnMatch:
        - {type: RegularExpression, value: "(?i)x[^a-z0-9]botauth[^a-z0-9].*"}
  # Behind an HTTP load balancer or CDN, set its hops, and client_address below to `forwarded`.
  # clientIPDetection:
  #   xForwardedFor: {numTrustedHops: 1}
---
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: EnvoyExtensionPolicy
metadata:
  name: botauth
  namespace: default
spec:
  targetRefs:
    - {group: gateway.networking.k8s.io, kind: Gateway, name: site}
  wasm:
    - name: botauth
      code:
        type: Image
        image: {url: "registry.example/botauth-filter:0.1.0"}
      # Should the module crash or fail to load, requests pass unlabelled.
      failOpen: true
      config:
        hosts: [example.com, "*.example.com"]
        client_address: connection
        service_cluster: botauth
        # Refuses nothing, and labels what it would refuse.
        dry_run: true
        rules:
          - {name: signed-google, bot: google-agent, proof: signature, action: allow}
          - {name: google, bot: google-agent, action: allow}
          - {name: impostors, status: [spoofed, invalid], action: deny}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: botauth-from-envoy-gateway
  namespace: botauth
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: botauth}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: envoy-gateway-system}
          podSelector:
            matchLabels: {app.kubernetes.io/name: envoy, app.kubernetes.io/component: proxy}
      ports:
        - {protocol: TCP, port: 8053}
