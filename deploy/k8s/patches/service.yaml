# What every reel service shares. The kind and name here are ignored: kustomization.yaml picks the targets.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-service
spec:
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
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
            matchLabels: {app.kubernetes.io/name: reel}
          matchLabelKeys: [app.kubernetes.io/component]
      containers:
        - name: reel
          ports:
            - {name: http, containerPort: 7470}
          env:
            # Go's collector works harder near the limit, which it does not otherwise know of.
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          # It takes longer to fail than NATS takes to elect a leader, so an election leaves the gateways in their Service.
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 3
            timeoutSeconds: 2
            failureThreshold: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: nats-ca, mountPath: /etc/nats-ca, readOnly: true}
      volumes:
        - name: nats-ca
          secret: {secretName: nats-ca}
