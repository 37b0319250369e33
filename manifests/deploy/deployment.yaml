apiVersion: apps/v1
kind: Deployment
metadata:
  name: davit-hooks
  namespace: davit-system
  labels:
    app.kubernetes.io/name: davit-hooks
    app.kubernetes.io/part-of: davit
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: davit-hooks
  template:
    metadata:
      labels:
        app.kubernetes.io/name: davit-hooks
        app.kubernetes.io/part-of: davit
    spec:
      serviceAccountName: davit-hooks
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: davit-hooks
      containers:
        - name: davit-hooks
          image: davit:dev
          imagePullPolicy: IfNotPresent
          command: [/davit-hooks]
          env:
            - name: DAVIT_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            # Workers run these two. Keep them equal to the container's own.
            - name: DAVIT_IMAGE
              value: davit:dev
            - name: DAVIT_IMAGE_PULL_POLICY
              value: IfNotPresent
            - name: GOMEMLIMIT
              value: 80MiB
            # The heap is so small that Go's default would collect it every few requests.
            - name: GOGC
              value: "200"
          ports:
            - name: http
              containerPort: 8080
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
            limits:
              cpu: "1"
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
