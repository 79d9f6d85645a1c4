# The HTTP API. It speaks plain HTTP: end TLS at your ingress.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
  labels: &labels {app.kubernetes.io/name: reel, app.kubernetes.io/component: gateway}
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
    spec:
      # The pause below, then 20s for requests that wait for a turn.
      terminationGracePeriodSeconds: 40
      containers:
        - name: reel
          image: reel
          args: [serve, gateway, --nats, "tls://nats:4222", --listen, "0.0.0.0:7470", --config, /etc/reel/reel.yaml]
          envFrom:
            - configMapRef: {name: reel-env}
          env:
            - {name: REEL_NATS_USER, value: gateway}
            - name: REEL_NATS_PASSWORD
              valueFrom:
                secretKeyRef: {name: nats-passwords, key: NATS_PASSWORD_GATEWAY}
            - name: REEL_TOKEN
              valueFrom:
                secretKeyRef: {name: api-tokens, key: root}
            - name: REEL_TOKENS
              valueFrom:
                secretKeyRef: {name: api-tokens, key: named, optional: true}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: "2", memory: 1Gi}
          lifecycle:
            # It keeps listening until the Service has stopped sending it connections.
            preStop:
              sleep: {seconds: 5}
          volumeMounts:
            - {name: config, mountPath: /etc/reel, readOnly: true}
      volumes:
        - name: config
          configMap: {name: reel-config}
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  selector: {app.kubernetes.io/name: reel, app.kubernetes.io/component: gateway}
  ports:
    - {name: http, port: 7470}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: gateway
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gateway}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gateway
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: reel, app.kubernetes.io/component: gateway}
