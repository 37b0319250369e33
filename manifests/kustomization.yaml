# All of davit. Use it as the base of an overlay that names the image: see docs/install.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crds
  - deploy
  - controllers
patches:
  - path: keep.yaml
    target:
      kind: Namespace|CustomResourceDefinition|ValidatingAdmissionPolicy|ValidatingAdmissionPolicyBinding
  - path: keep.yaml
    target:
      kind: ClusterRole
      name: davit-removal
