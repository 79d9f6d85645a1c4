apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: nats-config
    files: [nats.conf, accounts.conf, teams.conf]
