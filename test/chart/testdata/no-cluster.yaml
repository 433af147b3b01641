kubernetes: {enabled: false}
azure:
  subscriptions: [00000000-0000-0000-0000-000000000001]
  credential: client_secret
  cloud: china
  clientId: 00000000-0000-0000-0000-00000000000a
  tenantId: 00000000-0000-0000-0000-00000000000c
  clientSecret: {name: azure}
  eventHub: {connectionStringSecret: {name: azure}, name: activity}
slack: {webhookSecret: {name: slack}}
nats: {urlSecret: {name: nats}, tokenSecret: {name: nats}}
persistence: {enabled: false}
serviceAccount: {create: false, name: shared}
networkPolicy: {enabled: true, metricsFrom: []}
