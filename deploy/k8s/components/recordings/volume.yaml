# Every recorder mounts it, so its storage class must offer ReadWriteMany and a working flock.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: recordings
  namespace: reel
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 50Gi}
