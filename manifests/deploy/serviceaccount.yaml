apiVersion: v1
kind: ServiceAccount
metadata:
  name: davit-hooks
  namespace: davit-system
  labels:
    app.kubernetes.io/name: davit-hooks
    app.kubernetes.io/part-of: davit
automountServiceAccountToken: false
