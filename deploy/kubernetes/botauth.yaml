# The botauth service, for Envoy Gateway and for Istio. Set the image.

apiVersion: v1
kind: Namespace
metadata:
  name: botauth
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: botauth
  namespace: botauth
spec:
  # Each replica counts alone. For `limit` and `single_use` rules, set BOTAUTH_REDIS below and
  # open the way to it in the NetworkPolicy.
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: botauth}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: botauth
        # It dials only public addresses, and a sidecar adds nothing to that.
        sidecar.istio.io/inject: "false"
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8053"
    spec:
      automountServiceAccountToken: false
      # Or Kubernetes would add BOTAUTH_* variables of its own, for the Service below.
      enableServiceLinks: false
      dnsConfig:
        options: [{name: ndots, value: "1"}]
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: botauth}
      containers:
        - name: botauth
          image: registry.example/botauth:0.1.0
          args: [serve, --listen, "0.0.0.0:8053", --cache-dir, /var/cache/botauth]
          # env:
          #   - name: BOTAUTH_REDIS
          #     valueFrom: {secretKeyRef: {name: botauth, key: redis-url}}
          ports:
            - {name: http2, containerPort: 8053}
          readinessProbe:
            httpGet: {path: /healthz, port: http2}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http2}
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            # Until the gateways have heard that this pod is leaving.
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: cache, mountPath: /var/cache/botauth}
      volumes:
        - name: cache
          emptyDir: {sizeLimit: 512Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: botauth
  namespace: botauth
spec:
  selector: {app.kubernetes.io/name: botauth}
  ports:
    # Istio takes the protocol from the port's name.
    - {name: http2, port: 8053, targetPort: http2}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: botauth
  namespace: botauth
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: botauth}
---
# Whoever reaches the service can make it fetch and count, so nobody may until a gateway's own
# policy lets that gateway in. Prometheus needs one too.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: botauth
  namespace: botauth
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: botauth}
  policyTypes: [Ingress, Egress]
  egress:
    # Clusters keep their resolver in different places: a pod, the node, or a link-local address.
    - ports:
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
    - ports:
        - {protocol: TCP, port: 443}
      to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock:
            cidr: 2000::/3
