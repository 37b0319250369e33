# Makes `images:` in an overlay change DAVIT_IMAGE along with the container's image.
images:
  - kind: Deployment
    path: spec/template/spec/containers[]/env[]/value
