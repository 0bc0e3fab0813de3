# Your cluster's values go here. See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [base]
# To scale the scorers on their lag, install KEDA and add:
# components: [autoscaler]
images:
  - name: ssad-stream
    newName: registry.example.com/ssad-stream
    newTag: 0.1.0
configMapGenerator:
  - name: ssad
    literals:
      - SSAD_KAFKA=kafka.kafka.svc:9092
      - SSAD_TOPIC=events
      - SSAD_NAME=ssad
