# Gives the recorders one folder, /recordings, for observers that write files.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources: [volume.yaml]

patches:
  - target: {kind: StatefulSet, name: recorder}
    patch: |
      - {op: add, path: /spec/template/spec/volumes/-, value: {name: recordings, persistentVolumeClaim: {claimName: recordings}}}
      - {op: add, path: /spec/template/spec/containers/0/volumeMounts/-, value: {name: recordings, mountPath: /recordings}}
