# The quickstart's backup, into the bucket of bucket.yaml. No Argo CD runs: the first two objects are what one would have.
# The quickstart replaces the words in capitals with the entries of the Bucket's Secret.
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
apiVersion: v1
kind: Secret
metadata:
  name: backup-keys
stringData:
  aws.access.key.id: AWS_ACCESS_KEY_ID
  aws.secret.access.key: AWS_SECRET_ACCESS_KEY
---
apiVersion: davit.dev/v1alpha1
kind: ArgoCDExport
metadata:
  name: sample
spec:
  storage:
    backend: s3
    endpoint: http://sample-s3:8333
    bucket: BUCKET_NAME
    secretName: backup-keys
