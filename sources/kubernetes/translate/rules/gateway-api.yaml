- apiVersion: gateway.networking.k8s.io/v1
  kind: GatewayClass
  resource: gatewayclasses
  clusterWide: true
  retrying: status.conditions.exists(c, c.type == 'Accepted' && c.status == 'False')
  current: status.conditions.exists(c, c.type == 'Accepted' && c.status == 'True')
