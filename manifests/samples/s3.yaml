# A sample S3 server for the quickstart and the tutorial. Its keys are public, and its data is lost with its pod.
# The account admin may do everything. The account team-a may use only buckets whose names begin with team-a-.
apiVersion: v1
kind: Secret
metadata:
  name: sample-s3-accounts
stringData:
  s3.json: |
    {"identities": [{
      "name": "admin",
      "credentials": [{"accessKey": "admin", "secretKey": "only-a-sample"}],
      "actions": ["Admin"]
    }, {
      "name": "team-a",
      "credentials": [{"accessKey": "team-a", "secretKey": "only-a-sample"}],
      "actions": ["Admin:team-a-*"]
    }]}
---
apiVersion: v1
kind: Service
metadata:
  name: sample-s3
spec:
  selector: {app: sample-s3}
  ports: [{port: 8333}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sample-s3
spec:
  selector:
    matchLabels: {app: sample-s3}
  template:
    metadata:
      labels: {app: sample-s3}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 1
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: seaweedfs
          image: docker.io/chrislusf/seaweedfs:4.44
          command: [weed, server]
          args:
            - -dir=/data
            - -ip=127.0.0.1
            - -ip.bind=127.0.0.1
            - -master.telemetry=false
            - -master.volumeSizeLimitMB=16
            - -volume.max=100
            - -s3
            - -s3.ip.bind=0.0.0.0
            - -s3.iam.readOnly=false
            - -s3.config=/accounts/s3.json
          readinessProbe:
            tcpSocket: {port: 8333}
            periodSeconds: 2
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: accounts, mountPath: /accounts}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: accounts, secret: {secretName: sample-s3-accounts}}
