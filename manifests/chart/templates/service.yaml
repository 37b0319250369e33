apiVersion: v1
kind: Service
metadata:
  {{- include "davit.metadata" . | nindent 2 }}
spec:
  selector:
    app.kubernetes.io/name: davit-hooks
  ports:
    - name: {{ include "davit.scheme" . }}
      port: 8080
      targetPort: {{ include "davit.scheme" . }}
