# Strimzi reports Ready=True or NotReady=True, which the convention reads.
- {apiVersion: kafka.strimzi.io/v1beta2, kind: Kafka, resource: kafkas}
