apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: hardcast
labels:
  - pairs:
      app.kubernetes.io/name: hardcast
resources:
  - namespace.yaml
  - deployment.yaml
  - service.yaml
  - autoscaler.yaml
  - disruption-budget.yaml
  - network-policy.yaml
images:
  # No image is published. Name your own registry here, or in an overlay.
  - name: hardcast
    newName: registry.example.com/hardcast
    newTag: 0.1.0
configMapGenerator:
  # Its name ends in a hash of the settings, so changing one rolls the pods.
  - name: hardcast
    literals:
      - HARDCAST_MAX_TIMEOUT_S=600
      - HARDCAST_MEMORY_BYTES=4294967296
      - HARDCAST_MAX_UPLOAD_BYTES=1073741824
      - HARDCAST_UPLOADS_MEMORY_BYTES=2147483648
