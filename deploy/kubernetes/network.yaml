apiVersion: v1
kind: Service
metadata:
  name: bagld
spec:
  selector: {app.kubernetes.io/name: bagld}
  ports:
    - {name: http, port: 80, targetPort: http}
---
# The daemon only answers. It opens no connection, not even for DNS.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: bagld
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: bagld}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - {port: http}
