# The severity of Ready tells an error that it has given up on, which the convention
# reads, from one that it retries and from work that Azure is doing.
- apiVersion: "*.azure.com/v1"
  retrying: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.?severity.orValue('') == 'Warning' && c.reason != 'WaitingForOwner')
  slow: status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'False' && c.?severity.orValue('') == 'Info')
  # spec.owner has only a name. The message has the kind: Owner "NAME, Group/Kind: GROUP/KIND" cannot be found.
  dependsOn: >-
    status.conditions.filter(c, c.reason == 'WaitingForOwner').map(c, c.message.split('Group/Kind: ')[1].split('"')[0].split('/'))
    .map(owner, {'apiVersion': owner[0] + '/v1', 'kind': owner[1], 'name': spec.owner.name})
- {apiVersion: resources.azure.com/v1api20200601, kind: ResourceGroup, resource: resourcegroups}
- {apiVersion: authorization.azure.com/v1api20220401, kind: RoleAssignment, resource: roleassignments}
- {apiVersion: cache.azure.com/v1api20230801, kind: Redis, resource: redis}
- {apiVersion: dbforpostgresql.azure.com/v1api20221201, kind: FlexibleServer, resource: flexibleservers}
- {apiVersion: keyvault.azure.com/v1api20230701, kind: Vault, resource: vaults}
- {apiVersion: managedidentity.azure.com/v1api20230131, kind: FederatedIdentityCredential, resource: federatedidentitycredentials}
- {apiVersion: managedidentity.azure.com/v1api20230131, kind: UserAssignedIdentity, resource: userassignedidentities}
- {apiVersion: storage.azure.com/v1api20230101, kind: StorageAccount, resource: storageaccounts}
