# Lets each namespace with the label buckets=standard order buckets. The Secret s3-admin is in davit's namespace.
apiVersion: davit.dev/v1alpha1
kind: BucketClass
metadata:
  name: standard
spec:
  endpoint: https://s3.storage.example.com
  credentials:
    secretRef: {name: s3-admin}
  namespaceSelector:
    matchLabels: {buckets: standard}
  defaults: {versioning: true, quota: 10Gi}
  # Only MinIO has quotas, and it cannot keep ReadWrite keys from destroying old versions.
  allowUnconfinedKeys: true
  limits: {quota: 100Gi, bucketsPerNamespace: 10}
