# Apart from the service's own, since these kinds exist only where the Prometheus Operator is installed.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: hardcast
labels:
  - pairs:
      app.kubernetes.io/name: hardcast
resources:
  - service-monitor.yaml
  - rules.yaml
configMapGenerator:
  - name: hardcast-dashboard
    files:
      - hardcast.json=dashboard.json
    options:
      disableNameSuffixHash: true
      labels:
        grafana_dashboard: "1"
