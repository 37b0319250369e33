# Restores into a rebuilt cluster. The Secret needs the credentials and the old
# backup.key; `davit backup list` shows the backups' names.
apiVersion: davit.dev/v1alpha1
kind: ArgoCDRestore
metadata:
  name: recovery
  namespace: argocd
spec:
  from:
    storage:
      backend: s3
      endpoint: https://s3.example.com
      bucket: argocd-backups
      prefix: production
      secretName: backup-credentials
  backup: argocd-backup-20260301T010000.412Z-5be0c1d7-93f2a6e4.yaml
  suspendSync: true
