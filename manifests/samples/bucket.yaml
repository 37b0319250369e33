# The quickstart's bucket, from the class of bucketclass.yaml.
apiVersion: davit.dev/v1alpha1
kind: Bucket
metadata:
  name: backups
spec:
  className: davit-quickstart
  access:
    - {name: export, role: ReadWrite}
