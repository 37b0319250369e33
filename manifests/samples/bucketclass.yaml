# The quickstart's class, for the server of s3.yaml. Apply it in davit's namespace.
apiVersion: v1
kind: Secret
metadata:
  name: sample-s3-admin
stringData:
  accesskey: admin
  secretkey: only-a-sample
---
apiVersion: davit.dev/v1alpha1
kind: BucketClass
metadata:
  name: davit-quickstart
spec:
  endpoint: http://sample-s3.davit-quickstart.svc:8333
  credentials:
    secretRef: {name: sample-s3-admin}
  namespaceSelector:
    matchLabels: {kubernetes.io/metadata.name: davit-quickstart}
