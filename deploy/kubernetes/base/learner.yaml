# Its state is in Kafka, so it needs no volume. Scorers go on scoring while it is replaced.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ssad-learner
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/component: learner
  template:
    metadata:
      labels:
        app.kubernetes.io/component: learner
    spec:
      containers:
        - name: ssad
          args: [run, --role, learner]
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: ssad
spec:
  selector:
    app.kubernetes.io/component: learner
  # The page shows the warm-up, so it must be reachable before the first model.
  publishNotReadyAddresses: true
  ports:
    - name: http
      port: 8000
      targetPort: http
