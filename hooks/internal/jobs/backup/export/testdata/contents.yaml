apiVersion: v1
data:
  dex.config: "secret: $sso:key"
  repositories: "- passwordSecret: {name: legacy, key: p}"
kind: ConfigMap
metadata:
  name: argocd-cm
---
apiVersion: v1
data:
  webhook.github.secret: JGEtd2ViaG9vazprZXk=
kind: Secret
metadata:
  name: argocd-secret
---
apiVersion: v1
kind: Secret
metadata:
  annotations:
    managed-by: argocd.argoproj.io
  name: cluster
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: default
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  finalizers:
  - f
  name: a
spec:
  project: canary
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: b
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: c
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: d
  namespace: team
---
#+ apiVersion: v1
#+ kind: ConfigMap
#+ metadata:
#+   name: argocd-gpg-keys-cm
#+ ---
#+ apiVersion: v1
#+ kind: Secret
#+ metadata:
#+   name: a-webhook
#+ ---
#+ apiVersion: v1
#+ kind: Secret
#+ metadata:
#+   name: legacy
#+ ---
#+ apiVersion: v1
#+ kind: Secret
#+ metadata:
#+   name: sso
#+ ---
