# Widely used operators whose status the convention reads. They are here so that the chart grants them.
- {apiVersion: elasticsearch.k8s.elastic.co/v1, kind: Elasticsearch, resource: elasticsearches}
- {apiVersion: kibana.k8s.elastic.co/v1, kind: Kibana, resource: kibanas}
- {apiVersion: karpenter.sh/v1, kind: NodePool, resource: nodepools, clusterWide: true}
- {apiVersion: monitoring.coreos.com/v1, kind: Alertmanager, resource: alertmanagers}
- {apiVersion: monitoring.coreos.com/v1, kind: Prometheus, resource: prometheuses}
- {apiVersion: rabbitmq.com/v1beta1, kind: RabbitmqCluster, resource: rabbitmqclusters}
- {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, resource: volumesnapshots}
- {apiVersion: velero.io/v1, kind: BackupStorageLocation, resource: backupstoragelocations}
