# A fleet that runs the support example. docs/operations.md says how to install it and make it your own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: reel

resources:
  - namespace.yaml
  - ../nats
  - ../../examples/support
  - nats.yaml
  - jaeger.yaml
  - kernel.yaml
  - model-worker.yaml
  - tool-worker.yaml
  - memory-worker.yaml
  - recorder.yaml
  - replayer.yaml
  - gateway.yaml
  - network-policies.yaml

configMapGenerator:
  - name: reel-env
    literals:
      - REEL_NATS_CA=/etc/nats-ca/ca.crt
      - REEL_LOG_FORMAT=json
      - OTEL_EXPORTER_OTLP_ENDPOINT=http://jaeger:4318
  - name: jaeger-config
    files: [config.yaml=jaeger-config.yaml]

patches:
  - path: patches/service.yaml
    target: {labelSelector: app.kubernetes.io/name=reel, kind: Deployment|StatefulSet}

labels:
  - pairs: {app.kubernetes.io/part-of: reel}
    includeTemplates: true
