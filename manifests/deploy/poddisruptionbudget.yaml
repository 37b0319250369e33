apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: davit-hooks
  namespace: davit-system
  labels:
    app.kubernetes.io/name: davit-hooks
    app.kubernetes.io/part-of: davit
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: davit-hooks
