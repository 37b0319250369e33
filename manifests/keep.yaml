# What Helm, Argo CD and Flux must not delete. With a CRD go its resources and all
# that they run, and a resource admitted without the policies runs when davit returns.
apiVersion: v1
kind: Any
metadata:
  name: any
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
