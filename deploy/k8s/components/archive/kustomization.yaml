# Lets the kernels archive to a bucket at a public address. The Secret "kernel" names it, and holds its keys.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - target: {kind: Deployment, name: kernel}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/envFrom/-, value: {secretRef: {name: kernel}}}
  - target: {kind: NetworkPolicy, name: public-https}
    patch: |
      - {op: add, path: /spec/podSelector/matchExpressions/0/values/-, value: kernel}
