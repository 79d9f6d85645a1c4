# Runs the config's tools. Put their credentials in the Secret "tool-worker".
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tool-worker
  labels: &labels {app.kubernetes.io/name: reel, app.kubernetes.io/component: tool-worker}
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
    spec:
      # The longest tool timeout (60s by default), and a minute to report and stop.
      # An unsafe call that is killed has an unknown outcome, so raise this with your timeouts.
      terminationGracePeriodSeconds: 120
      containers:
        - name: reel
          image: reel
          args: [serve, tool-worker, --nats, "tls://nats:4222", --listen, "0.0.0.0:7470", --config, /etc/reel/reel.yaml]
          envFrom:
            - configMapRef: {name: reel-env}
            - secretRef: {name: tool-worker, optional: true}
          env:
            - {name: REEL_NATS_USER, value: tool-worker}
            - name: REEL_NATS_PASSWORD
              valueFrom:
                secretKeyRef: {name: nats-passwords, key: NATS_PASSWORD_TOOL_WORKER}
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
  name: tool-worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: tool-worker}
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
  name: tool-worker
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: reel, app.kubernetes.io/component: tool-worker}
