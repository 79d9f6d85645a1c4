# Nothing passes unless a policy here lets it. Other namespaces get in by a label:
#   reel-client=true    the gateway
#   reel-worker=true    NATS and Jaeger, for a team's workers
#   reel-monitor=true   every service's /metrics
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: only-dns
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: services
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: reel}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector: {matchLabels: {reel-monitor: "true"}}
      ports: [{port: 7470}]
  egress:
    - to:
        - podSelector: {matchLabels: {app.kubernetes.io/name: nats}}
      ports: [{port: 4222}]
    - to:
        - podSelector: {matchLabels: {app.kubernetes.io/name: jaeger}}
      ports: [{port: 4317}, {port: 4318}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gateway
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: reel, app.kubernetes.io/component: gateway}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector: {matchLabels: {reel-client: "true"}}
      ports: [{port: 7470}]
---
# Models, tools and memories may reach public addresses over HTTPS. Add a rule for each private one that they need.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: public-https
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [model-worker, tool-worker, memory-worker]}
  policyTypes: [Egress]
  egress:
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: {cidr: "2000::/3"}
      ports: [{port: 443}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nats
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: nats}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {matchLabels: {app.kubernetes.io/name: reel}}
        - namespaceSelector: {matchLabels: {reel-worker: "true"}}
      ports: [{port: 4222}]
    - from:
        - podSelector: {matchLabels: {app.kubernetes.io/name: nats}}
      ports: [{port: 6222}]
  egress:
    - to:
        - podSelector: {matchLabels: {app.kubernetes.io/name: nats}}
      ports: [{port: 6222}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: jaeger
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: jaeger}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {matchLabels: {app.kubernetes.io/name: reel}}
        - namespaceSelector: {matchLabels: {reel-worker: "true"}}
      ports: [{port: 4317}, {port: 4318}]
