# Makes `images:` in an overlay change DAVIT_IMAGE along with the container's image.
images:
  - kind: Deployment
    path: spec/template/spec/containers[]/env[]/value
# Makes `namespace:` in an overlay move the controllers' calls along with the Service.
namespace:
  - kind: CompositeController
    path: spec/hooks/sync/webhook/service/namespace
  - kind: CompositeController
    path: spec/hooks/finalize/webhook/service/namespace
  - kind: CompositeController
    path: spec/hooks/customize/webhook/service/namespace
  - kind: DecoratorController
    path: spec/hooks/sync/webhook/service/namespace
