# What the class of bucketclass.yaml writes for the Bucket of bucket-of-class.yaml. Do not apply this yourself.
# `davit render -f` shows the Jobs and the rights that it leads to.
apiVersion: davit.dev/v1alpha1
kind: BucketBinding
metadata:
  name: shop.uploads
spec:
  className: standard
  clusterName: prod
  claim: {namespace: shop, name: uploads, uid: 7c9e6679-7425-40de-944b-e07fc1f90ae7, generation: 1}
  bucket:
    endpoint: https://s3.storage.example.com
    credentials:
      secretRef: {name: s3-admin}
    bucketName: prod-shop-uploads-f76c95b2a3
    allowUnconfinedKeys: true
    versioning: true
    quota: 10Gi
    access:
      - {name: app, role: ReadWrite}
