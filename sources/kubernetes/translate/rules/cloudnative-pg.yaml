- apiVersion: postgresql.cnpg.io/v1
  kind: Cluster
  resource: clusters
  # Fencing stops PostgreSQL and leaves its pods.
  deliberate: metadata.?annotations[?'cnpg.io/fencedInstances'].orValue('').contains('*')
  waiting: status.?phase.orValue('') == 'Waiting for user action'
  # A primary that is made from a backup, or from another server, copies all the data first.
  slow: >-
    status.?phase.orValue('') == 'Setting up primary' &&
    (spec.?bootstrap.recovery.hasValue() || spec.?bootstrap.pg_basebackup.hasValue() || spec.?bootstrap.initdb[?'import'].hasValue())
- apiVersion: postgresql.cnpg.io/v1
  kind: Backup
  resource: backups
  dependsOn: &cluster "[{'apiVersion': apiVersion, 'kind': 'Cluster', 'name': spec.cluster.name}]"
- apiVersion: postgresql.cnpg.io/v1
  kind: Database
  resource: databases
  retrying: "!status.?applied.orValue(true)"
  code: "'NotApplied'"
  message: status.message
  dependsOn: *cluster
- {apiVersion: postgresql.cnpg.io/v1, kind: Pooler, resource: poolers}
