# deploy/k8s as the Tiltfile runs it: small enough for a laptop, and with a binary that can be replaced in place.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../k8s]
patches:
  - target: {kind: Deployment, name: gateway}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: REEL_JAEGER_URL, value: "http://localhost:16686"}}
  - target: {kind: HorizontalPodAutoscaler}
    patch: |
      $patch: delete
      apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {name: every-autoscaler}
  - target: {kind: Deployment|StatefulSet}
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests, value: {cpu: 10m, memory: 64Mi}}
  - target: {labelSelector: app.kubernetes.io/name=reel, kind: Deployment|StatefulSet}
    patch: |
      - {op: add, path: /spec/replicas, value: 1}
      - {op: replace, path: /spec/template/spec/containers/0/securityContext/readOnlyRootFilesystem, value: false}
