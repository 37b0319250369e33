apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - admission.yaml
  - roles.yaml
  - serviceaccount.yaml
  - backup-role.yaml
  - deployment.yaml
  - service.yaml
  - poddisruptionbudget.yaml
  - networkpolicy.yaml
configurations:
  - kustomizeconfig.yaml
