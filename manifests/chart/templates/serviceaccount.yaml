apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "davit.metadata" . | nindent 2 }}
automountServiceAccountToken: false
