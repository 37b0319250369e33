# A private repository over HTTPS, with a private authority. First:
#   kubectl -n davit-system create secret generic cluster-git --from-literal=username=bot --from-literal=password=TOKEN
#   kubectl -n davit-system create configmap git-ca --from-file=ca.crt
apiVersion: davit.dev/v1alpha1
kind: ArgoCDBootstrap
metadata:
  name: production
spec:
  namespace: gitops
  repository:
    url: https://git.example.com/platform/clusters.git
    revision: main
    path: clusters/production
    secretRef: {name: cluster-git}
    caBundle:
      configMapRef: {name: git-ca}
  controller:
    resources:
      requests: {memory: 1Gi}
