# The tuned Metacontroller, with only the rights that davit's controllers need.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../tuned
patches:
  - path: clusterrole.yaml
