apiVersion: v1
kind: Service
metadata:
  name: hardcast
spec:
  selector:
    app.kubernetes.io/name: hardcast
  ports:
    - name: http
      port: 80
      targetPort: http
