# Bound to nobody. An administrator binds it to let the exports and restores of an Argo CD
# reach other namespaces: see docs/argocdexport.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: davit-backup
  labels:
    app.kubernetes.io/part-of: davit
rules:
  - apiGroups: [argoproj.io]
    resources: [applications, applicationsets]
    verbs: [get, list, create, update, delete]
