apiVersion: v2
name: davit
description: Buckets, Argo Rollouts, Argo CD's backups and bootstrap, and operator installs, as hooks for Metacontroller
type: application
# `make dist` sets the versions and the image.
version: 0.0.0-dev
appVersion: dev
kubeVersion: ">=1.30.0-0"
annotations:
  davit.dev/image: davit:dev
