# An operator from its vendor's Helm chart.
apiVersion: davit.dev/v1alpha1
kind: OperatorInstall
metadata:
  name: cert-manager
spec:
  namespace: cert-manager
  chart:
    repository: oci://quay.io/jetstack/charts
    name: cert-manager
    version: v1.21.1
    values:
      crds: {enabled: true}
