apiVersion: apps/v1
kind: Deployment
metadata:
  name: bagld
spec:
  # No `replicas`: applying this again would overrule the autoscaler.
  selector:
    matchLabels: {app.kubernetes.io/name: bagld}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: bagld}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # their variables would begin with BAGLD_, as the flags' do
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: bagld}
      containers:
        - name: bagld
          image: bagl
          env:
            - {name: BAGLD_WORKERS, value: "2"}
            - {name: BAGLD_QUEUE, value: "32"}
            - {name: BAGLD_MEMORY_MB, value: "256"}
          ports:
            - {name: http, containerPort: 8080}
          # Time limits are wall time, so each worker is promised a whole CPU.
          # docs/operations.md gives the sum for memory.
          resources:
            requests: {cpu: "2", memory: 1536Mi}
            limits: {cpu: "2", memory: 1536Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: cache, mountPath: /var/cache/bagl}
          # /healthz is 200 however busy the workers are, so load never restarts a pod.
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 3
            failureThreshold: 6
          lifecycle:
            # Requests still arrive until every node has heard that the pod is leaving.
            preStop:
              exec:
                command: [busybox, sleep, "5"]
      volumes:
        - name: cache
          emptyDir: {sizeLimit: 1Gi}
