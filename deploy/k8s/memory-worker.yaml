# Runs the config's memories. Put the key for embeddings in the Secret "memory-worker".
# Only /tmp can be written, so a dir belongs there. A new pod rebuilds it from the log.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: memory-worker
  labels: &labels {app.kubernetes.io/name: reel, app.kubernetes.io/component: memory-worker}
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
    spec:
      # The longest memory timeout (60s by default), and a minute to report and stop.
      terminationGracePeriodSeconds: 120
      containers:
        - name: reel
          image: reel
          args: [serve, memory-worker, --nats, "tls://nats:4222", --listen, "0.0.0.0:7470", --config, /etc/reel/reel.yaml]
          envFrom:
            - configMapRef: {name: reel-env}
            - secretRef: {name: memory-worker, optional: true}
          env:
            - {name: REEL_NATS_USER, value: memory-worker}
            - name: REEL_NATS_PASSWORD
              valueFrom:
                secretKeyRef: {name: nats-passwords, key: NATS_PASSWORD_MEMORY_WORKER}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: "2", memory: 1Gi}
          volumeMounts:
            - {name: config, mountPath: /etc/reel, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: reel-config}
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: memory-worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: memory-worker}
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
  name: memory-worker
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: reel, app.kubernetes.io/component: memory-worker}
