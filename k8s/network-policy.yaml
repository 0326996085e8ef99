apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: hardcast
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: hardcast
  # No egress rule: the service opens no connection.
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {}
        - namespaceSelector:
            matchLabels:
              hardcast-client: "true"
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports:
        - port: http
