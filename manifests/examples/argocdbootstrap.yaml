# Argo CD in the namespace argocd, syncing manifests/apps/ of a repository.
# Register the deploy key with the Git host:
#   kubectl get argocdbootstraps.davit.dev cluster -o jsonpath='{.status.publicKey}'
apiVersion: davit.dev/v1alpha1
kind: ArgoCDBootstrap
metadata:
  name: cluster
spec:
  repository:
    url: ssh://git@git.example.com/platform/cluster.git
    # Replace this with your host's keys, from ssh-keyscan.
    knownHosts: |
      git.example.com ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIPJsbnoKHdk2XgJm8U6Rs9whtN8AguEUFKtyfkmfYvn8
