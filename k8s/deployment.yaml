apiVersion: apps/v1
kind: Deployment
metadata:
  name: hardcast
spec:
  # No `replicas`: each apply would undo the autoscaler's choice.
  selector:
    matchLabels:
      app.kubernetes.io/name: hardcast
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  template:
    metadata:
      labels:
        app.kubernetes.io/name: hardcast
    spec:
      # The preStop sleep and the drain, which lasts HARDCAST_MAX_TIMEOUT_S and 5 s, with time to spare.
      terminationGracePeriodSeconds: 720
      automountServiceAccountToken: false
      # A Service named hardcast would add HARDCAST_* variables, among the settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: hardcast
      containers:
        - name: hardcast
          image: hardcast
          ports:
            - name: http
              containerPort: 8000
          envFrom:
            - configMapRef:
                name: hardcast
          env:
            - name: HARDCAST_TOKEN
              valueFrom:
                secretKeyRef:
                  name: hardcast-token
                  key: token
            - name: HARDCAST_WORKERS
              valueFrom:
                resourceFieldRef:
                  resource: requests.cpu
          resources:
            # No CPU limit: solves would use up the quota, and forecasts and probes would be throttled with them.
            requests:
              cpu: 2
              memory: 8Gi
            limits:
              # For each core, HARDCAST_MEMORY_BYTES for a worker of each of three pools and for a solver.
              # Then the uploads, and 2 GiB for the server.
              memory: 36Gi
          startupProbe:
            httpGet:
              path: /readyz
              port: http
            # Long enough to compile the kernels, on a node that cannot run the image's.
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 3
            failureThreshold: 2
          livenessProbe:
            # Not /healthz: a server that cannot start workers still answers it, and only a restart helps.
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop:
              # Requests keep coming until every proxy has heard that the pod is leaving.
              exec:
                command: [sleep, "10"]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: tmp
          emptyDir:
            sizeLimit: 4Gi
