# Keeps the session list and snapshots. Each replica holds everything, and its volume only saves a rebuild from the log.
# It also runs the config's observers. Put their keys in the Secret "recorder". Those that write files need components/recordings.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: recorder
  labels: &labels {app.kubernetes.io/name: reel, app.kubernetes.io/component: recorder}
spec:
  serviceName: recorder
  replicas: 2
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
          args: [serve, recorder, --nats, "tls://nats:4222", --listen, "0.0.0.0:7470", --data, /data, --config, /etc/reel/reel.yaml]
          envFrom:
            - configMapRef: {name: reel-env}
            - secretRef: {name: recorder, optional: true}
          env:
            - {name: REEL_NATS_USER, value: recorder}
            - name: REEL_NATS_PASSWORD
              valueFrom:
                secretKeyRef: {name: nats-passwords, key: NATS_PASSWORD_RECORDER}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: "2", memory: 1Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /etc/reel, readOnly: true}
      volumes:
        - name: config
          configMap: {name: reel-config}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: recorder
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: reel, app.kubernetes.io/component: recorder}
  ports:
    - {name: http, port: 7470}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: recorder
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: reel, app.kubernetes.io/component: recorder}
