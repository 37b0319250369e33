# Needs a Secret beside it. davit adds backup.key to it, unless you do:
#   kubectl -n argocd create secret generic backup-credentials --from-literal=aws.access.key.id=… --from-literal=aws.secret.access.key=…
apiVersion: davit.dev/v1alpha1
kind: ArgoCDExport
metadata:
  name: nightly
  namespace: argocd
spec:
  schedule: "0 2 * * *"
  timeZone: Europe/Zurich
  retention:
    keepLast: 30
  storage:
    backend: s3
    endpoint: https://s3.example.com
    bucket: argocd-backups
    prefix: production
    secretName: backup-credentials
