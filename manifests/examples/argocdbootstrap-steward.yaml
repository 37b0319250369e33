# The set-up that Project Syn's Steward makes, up to the hand-over to the Argo CD operator.
apiVersion: davit.dev/v1alpha1
kind: ArgoCDBootstrap
metadata:
  name: syn
spec:
  namespace: syn
  project: syn
  repository:
    url: ssh://git@git.example.com/cluster-catalogs/c-example.git
    # Replace this with your host's keys, from ssh-keyscan.
    knownHosts: |
      git.example.com ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIPJsbnoKHdk2XgJm8U6Rs9whtN8AguEUFKtyfkmfYvn8
  commonLabels:
    argocd.argoproj.io/instance: argocd
    steward.syn.tools/bootstrap: "true"
  operator:
    namespace: syn-argocd-operator
    # Check it with: kubectl -n syn-argocd-operator get pods --show-labels
    podSelector:
      matchLabels: {control-plane: argocd-operator}
