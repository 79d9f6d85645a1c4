# Makes this example the config of deploy/k8s.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: reel-config
    files: [reel.yaml]
