apiVersion: v1
kind: Service
metadata:
  name: davit-hooks
  namespace: davit-system
  labels:
    app.kubernetes.io/name: davit-hooks
    app.kubernetes.io/part-of: davit
spec:
  selector:
    app.kubernetes.io/name: davit-hooks
  ports:
    - name: http
      port: 8080
      targetPort: http
