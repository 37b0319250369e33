# The quickstart's backup, into the bucket of bucket.yaml. No Argo CD runs: the first two objects are what one would have.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  labels: {app.kubernetes.io/part-of: argocd}
data:
  url: https://argocd.example.com
---
apiVersion: v1
kind: Secret
metadata:
  name: shop-repository
  labels: {argocd.argoproj.io/secret-type: repository}
stringData:
  url: https://git.example.com/shop.git
---
apiVersion: davit.dev/v1alpha1
kind: ArgoCDExport
metadata:
  name: sample
spec:
  storage:
    backend: s3
    secretName: backups-export-keys
