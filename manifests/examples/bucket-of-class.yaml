# A team's order from the class of bucketclass.yaml. Its keys are in the Secret uploads-app-keys.
apiVersion: davit.dev/v1alpha1
kind: Bucket
metadata:
  name: uploads
  namespace: shop
spec:
  className: standard
  access:
    - {name: app, role: ReadWrite}
