# Runs the config's models. Put their API keys in the Secret "model-worker".
apiVersion: apps/v1
kind: Deployment
metadata:
  name: model-worker
  labels: &labels {app.kubernetes.io/name: reel, app.kubernetes.io/component: model-worker}
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
    spec:
      # The longest model timeout (10m by default), and a minute to report and stop.
      terminationGracePeriodSeconds: 660
      containers:
        - name: reel
          image: reel
          args: [serve, model-worker, --nats, "tls://nats:4222", --listen, "0.0.0.0:7470", --config, /etc/reel/reel.yaml]
          envFrom:
            - configMapRef: {name: reel-env}
            - secretRef: {name: model-worker, optional: true}
          env:
            - {name: REEL_NATS_USER, value: model-worker}
            - name: REEL_NATS_PASSWORD
              valueFrom:
                secretKeyRef: {name: nats-passwords, key: NATS_PASSWORD_MODEL_WORKER}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {cpu: "2", memory: 2Gi}
          volumeMounts:
            - {name: config, mountPath: /etc/reel, readOnly: true}
      volumes:
        - name: config
          configMap: {name: reel-config}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: model-worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: model-worker}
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
  name: model-worker
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: reel, app.kubernetes.io/component: model-worker}
