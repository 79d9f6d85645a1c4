# Replays stored sessions for the API.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: replayer
  labels: &labels {app.kubernetes.io/name: reel, app.kubernetes.io/component: replayer}
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
    spec:
      terminationGracePeriodSeconds: 30
      containers:
        - name: reel
          image: reel
          args: [serve, replayer, --nats, "tls://nats:4222", --listen, "0.0.0.0:7470"]
          envFrom:
            - configMapRef: {name: reel-env}
          env:
            - {name: REEL_NATS_USER, value: replayer}
            - name: REEL_NATS_PASSWORD
              valueFrom:
                secretKeyRef: {name: nats-passwords, key: NATS_PASSWORD_REPLAYER}
          resources:
            requests: {cpu: 250m, memory: 128Mi}
            limits: {cpu: "2", memory: 1Gi}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: replayer
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: replayer}
  minReplicas: 1
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: replayer
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: reel, app.kubernetes.io/component: replayer}
