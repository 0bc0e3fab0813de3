# KEDA never starts more scorers than the topic has partitions.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: ssad-scorer
spec:
  scaleTargetRef:
    name: ssad-scorer
  minReplicaCount: 1
  maxReplicaCount: 12
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: kafka.kafka.svc:9092 # as SSAD_KAFKA
        consumerGroup: ssad.scorer # SSAD_NAME, then .scorer
        # Offsets are committed once a second, so a scorer that keeps up still shows a second's events.
        lagThreshold: "200000"
        offsetResetPolicy: earliest
