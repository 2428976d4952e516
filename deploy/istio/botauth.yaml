# botauth on Istio's ingress gateway. Apply ../kubernetes/botauth.yaml first.
# Set the image and the hosts, and the namespace and label if your gateway's differ.
#
# Not for sidecars or waypoints: there a client can choose the address that Envoy reports.

apiVersion: extensions.istio.io/v1alpha1
kind: WasmPlugin
metadata:
  name: botauth
  namespace: istio-system
spec:
  selector:
    matchLabels: {istio: ingressgateway}
  url: oci://registry.example/botauth-filter:0.1.0
  # Before Istio's authentication and authorization, so that their policies can read the verdict.
  phase: AUTHN
  # Should the module crash or fail to load, later requests pass unlabelled.
  failStrategy: FAIL_OPEN
  pluginConfig:
    hosts: [example.com, "*.example.com"]
    # The gateway's Service needs externalTrafficPolicy: Local. Behind an HTTP load balancer or
    # CDN, set gatewayTopology.numTrustedProxies on the gateway, and this to `forwarded`.
    client_address: connection
    service_cluster: outbound|8053||botauth.botauth.svc.cluster.local
    # Refuses nothing, and labels what it would refuse.
    dry_run: true
    rules:
      - {name: signed-google, bot: google-agent, proof: signature, action: allow}
      - {name: google, bot: google-agent, action: allow}
      - {name: impostors, status: [spoofed, invalid], action: deny}
---
# Drops a client's own x-botauth-* headers before routing, and whether or not the filter runs.
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: botauth
  namespace: istio-system
spec:
  workloadSelector:
    labels: {istio: ingressgateway}
  configPatches:
    - applyTo: NETWORK_FILTER
      match:
        context: GATEWAY
        listener:
          filterChain:
            filter: {name: envoy.filters.network.http_connection_manager}
      patch:
        operation: MERGE
        value:
          typed_config:
            "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
            early_header_mutation_extensions:
              - name: envoy.http.early_header_mutation.header_mutation
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.http.early_header_mutation.header_mutation.v3.HeaderMutation
                  mutations:
                    - remove_on_match:
                        key_matcher:
                          safe_regex: {regex: "(?i)x[^a-z0-9]botauth[^a-z0-9].*"}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata:
  name: botauth
  namespace: botauth
spec:
  host: botauth.botauth.svc.cluster.local
  trafficPolicy:
    # The service has no sidecar.
    tls: {mode: DISABLE}
    connectionPool:
      tcp: {connectTimeout: 1s}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: botauth-from-istio
  namespace: botauth
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: botauth}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: istio-system}
          podSelector:
            matchLabels: {istio: ingressgateway}
      ports:
        - {protocol: TCP, port: 8053}
