apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [learner.yaml, scorer.yaml]
labels:
  - pairs:
      app.kubernetes.io/name: ssad
    includeSelectors: true
patches:
  - path: pod.yaml
    target:
      kind: Deployment
