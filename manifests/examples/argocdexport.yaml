# Backs up the Argo CD in this namespace once, to a new 2Gi claim. Copy the key
# out of the cluster afterwards:
#   kubectl -n argocd get secret snapshot-export -o jsonpath='{.data.backup\.key}' | base64 -d > backup.key
apiVersion: davit.dev/v1alpha1
kind: ArgoCDExport
metadata:
  name: snapshot
  namespace: argocd
spec:
  storage:
    backend: local
