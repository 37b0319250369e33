# Argo Rollouts for one namespace. Its CRDs come from `davit crds ensure rollouts`.
apiVersion: davit.dev/v1alpha1
kind: RolloutManager
metadata:
  name: rollouts
  namespace: shop
spec: {}
