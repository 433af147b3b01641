# Strimzi reports Ready, NotReady and ReconciliationPaused, which the convention reads.
- {apiVersion: kafka.strimzi.io/v1beta2, kind: Kafka, resource: kafkas}
- {apiVersion: kafka.strimzi.io/v1beta2, kind: KafkaBridge, resource: kafkabridges}
- {apiVersion: kafka.strimzi.io/v1beta2, kind: KafkaConnect, resource: kafkaconnects}
- {apiVersion: kafka.strimzi.io/v1beta2, kind: KafkaMirrorMaker2, resource: kafkamirrormaker2s}
- apiVersion: kafka.strimzi.io/v1beta2
  kind: KafkaTopic
  resource: kafkatopics
  dependsOn: &kafka "[{'apiVersion': apiVersion, 'kind': 'Kafka', 'name': metadata.labels['strimzi.io/cluster']}]"
- apiVersion: kafka.strimzi.io/v1beta2
  kind: KafkaUser
  resource: kafkausers
  dependsOn: *kafka
- apiVersion: kafka.strimzi.io/v1beta2
  kind: KafkaConnector
  resource: kafkaconnectors
  # Older operators call a connector ready though its tasks have failed.
  retrying: status.?connectorStatus.tasks.orValue([]).exists(t, t.state == 'FAILED')
  code: "status.connectorStatus.tasks.filter(t, t.state == 'FAILED').map(t, 'TaskFailed')[0]"
  message: "'a task has failed: ' + status.connectorStatus.tasks.filter(t, t.state == 'FAILED')[0].trace.split('\\n')[0]"
  dependsOn: "[{'apiVersion': apiVersion, 'kind': 'KafkaConnect', 'name': metadata.labels['strimzi.io/cluster']}]"
# The operator runs its brokers through these, which have no conditions.
- {apiVersion: core.strimzi.io/v1beta2, kind: StrimziPodSet, resource: strimzipodsets}
