apiVersion: davit.dev/v1alpha1
kind: RolloutManager
metadata:
  name: rollouts
  namespace: shop
spec: {}
