# The log's only writer. Kernels share the sessions between them, and need no config.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kernel
  labels: &labels {app.kubernetes.io/name: reel, app.kubernetes.io/component: kernel}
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
          args: [serve, kernel, --nats, "tls://nats:4222", --listen, "0.0.0.0:7470"]
          envFrom:
            - configMapRef: {name: reel-env}
          env:
            - {name: REEL_NATS_USER, value: kernel}
            - name: REEL_NATS_PASSWORD
              valueFrom:
                secretKeyRef: {name: nats-passwords, key: NATS_PASSWORD_KERNEL}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {cpu: "2", memory: 2Gi}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: kernel
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: kernel}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kernel
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: reel, app.kubernetes.io/component: kernel}
