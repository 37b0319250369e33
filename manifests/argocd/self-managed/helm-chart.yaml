# Hands Argo CD over to its Helm chart. Put this file into the folder that the bootstrap's root syncs.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  # This is also the release's name, which gives the chart's objects the names of davit's.
  name: argocd
spec:
  project: default
  source:
    repoURL: https://argoproj.github.io/argo-helm
    chart: argo-cd
    targetRevision: 10.1.1
    helm:
      valuesObject:
        # The chart's list replaces davit's. Without your Git host in it, Argo CD locks itself out.
        configs:
          ssh:
            extraHosts: |
              git.example.com ssh-ed25519 AAAA…
  destination:
    server: https://kubernetes.default.svc
    namespace: argocd
  syncPolicy:
    automated: {selfHeal: true}
