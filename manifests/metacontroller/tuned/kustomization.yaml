# Metacontroller's own manifests, with the settings that davit is tested with.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - https://github.com/metacontroller/metacontroller//manifests/production?ref=v4.17.2
patches:
  - path: statefulset.yaml
