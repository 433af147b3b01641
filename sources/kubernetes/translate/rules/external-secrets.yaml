- apiVersion: external-secrets.io/v1
  kind: ExternalSecret
  # Its deletion policy removed the Secret, because the provider has none.
  deliberate: status.conditions.exists(c, c.type == 'Ready' && c.?reason.orValue('') == 'SecretDeleted')
  # In place of observedGeneration it has GENERATION-HASH, which stays behind if it is never to be refreshed.
  inProgress: >-
    has(status.syncedResourceVersion) && has(metadata.generation)
    && !status.syncedResourceVersion.startsWith(string(metadata.generation) + '-')
    && status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
    && spec.?refreshPolicy.orValue('') != 'CreatedOnce' && !spec.?refreshInterval.orValue('1h').matches('^(0+[hms]?)+$')
    && !spec.?target.?immutable.orValue(false)
  message: >-
    (status.conditions.exists(c, c.type == 'Ready' && c.status == 'True') ? 'its controller has not acted on its latest spec'
    : (status.?syncedResourceVersion.orValue('') != '' ? 'its Secret is no longer refreshed: ' : 'its Secret has never been synced: ')
      + status.conditions.filter(c, c.type == 'Ready')[0].message)
  dependsOn: >-
    ((has(spec.secretStoreRef) ? [spec.secretStoreRef] : [])
      + (spec.?data.orValue([]) + spec.?dataFrom.orValue([])).filter(d, has(d.sourceRef) && has(d.sourceRef.storeRef)).map(d, d.sourceRef.storeRef))
    .filter(s, has(s.name)).map(s, {'apiVersion': 'external-secrets.io/v1', 'kind': s.?kind.orValue('SecretStore'), 'name': s.name})

- {apiVersion: external-secrets.io/v1, kind: ClusterExternalSecret, resource: clusterexternalsecrets, clusterWide: true}

- apiVersion: external-secrets.io/v1alpha1
  kind: PushSecret
  resource: pushsecrets
  dependsOn: >-
    spec.secretStoreRefs.filter(s, has(s.name))
    .map(s, {'apiVersion': 'external-secrets.io/v1', 'kind': s.?kind.orValue('SecretStore'), 'name': s.name})

# Some providers cannot be asked whether a store is valid.
- apiVersion: external-secrets.io/v1
  kind: SecretStore
  deliberate: &unchecked status.conditions.exists(c, c.type == 'Ready' && c.?reason.orValue('') == 'ValidationUnknown')
- {apiVersion: external-secrets.io/v1, kind: ClusterSecretStore, deliberate: *unchecked}
