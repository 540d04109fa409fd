apiVersion: apps/v1
kind: Deployment
metadata:
  name: tiaoxu
spec:
  selector:
    matchLabels:
      app: tiaoxu
  template:
    metadata:
      labels:
        app: tiaoxu
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8000"
    spec:
      # A Service named tiaoxu would otherwise set TIAOXU_PORT to its own URL.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 135
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
      volumes:
        - name: downloads
          emptyDir:
            sizeLimit: 300Mi
      containers:
        - name: tiaoxu
          image: tiaoxu:0.9.0 # push the image to your registry, and name it here
          ports:
            - name: http
              containerPort: 8000
          env:
            - name: TIAOXU_WORKERS
              value: "2"
            - name: TIAOXU_DRAIN_SECONDS # until the Service has stopped sending requests here
              value: "5"
            - name: TIAOXU_API_KEYS # with no keys, the pod does not start
              valueFrom:
                secretKeyRef:
                  name: tiaoxu
                  key: TIAOXU_API_KEYS
          envFrom:
            # TIAOXU_REDIS_URL, which lets replicas find each other's files; and for shared
            # corrections, TIAOXU_EDITOR_KEYS with a PostgreSQL in TIAOXU_DATABASE.
            - secretRef:
                name: tiaoxu
          volumeMounts:
            - name: downloads
              mountPath: /tmp
          resources:
            requests:
              cpu: "2"
              memory: 2Gi
            limits:
              memory: 4Gi # a reload holds two models for a moment
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          readinessProbe:
            httpGet:
              path: /health
              port: http
            periodSeconds: 2
          livenessProbe:
            httpGet:
              path: /health/live
              port: http
            initialDelaySeconds: 5
            periodSeconds: 10
---
apiVersion: v1
kind: Service
metadata:
  name: tiaoxu
spec:
  selector:
    app: tiaoxu
  ports:
    - name: http
      port: 80
      targetPort: http
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: tiaoxu
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: tiaoxu
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: 70
