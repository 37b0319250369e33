# A bucket with settings, checked every hour and deleted with this resource if it is empty.
apiVersion: davit.dev/v1alpha1
kind: Bucket
metadata:
  name: reports
  namespace: registry
spec:
  endpoint: http://minio.storage.svc:9000
  credentials:
    secretRef:
      name: minio
  versioning: true
  lifecycle:
  - prefix: tmp/
    expireDays: 7
  - expireOldVersionsDays: 30
  anonymousAccess: none
  tags:
    team: finance
  verifyEvery: 1h
  deletionPolicy: DeleteIfEmpty
