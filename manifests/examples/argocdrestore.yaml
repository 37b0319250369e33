# Shows what the latest backup of the export "nightly" would change. Create it
# again without dryRun to restore.
apiVersion: davit.dev/v1alpha1
kind: ArgoCDRestore
metadata:
  name: rehearsal
  namespace: argocd
spec:
  from:
    exportName: nightly
  dryRun: true
