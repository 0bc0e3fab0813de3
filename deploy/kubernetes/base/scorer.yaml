# No replica count: it is `kubectl scale`'s or the autoscaler's to set, and applying again must not undo it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ssad-scorer
spec:
  selector:
    matchLabels:
      app.kubernetes.io/component: scorer
  template:
    metadata:
      labels:
        app.kubernetes.io/component: scorer
    spec:
      containers:
        - name: ssad
          args: [run, --role, scorer]
          resources:
            requests: {cpu: "1", memory: 384Mi}
            limits: {memory: 768Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ssad-scorer
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/component: scorer
