image: {digest: "sha256:0000000000000000000000000000000000000000000000000000000000000000"}
imagePullSecrets: [{name: registry}]
replicas: 3
installation: prod
log: {level: debug, format: json}
api:
  tokenSecret: {name: watcherd}
  readTokenSecret: {name: watcherd}
  reportTokenSecret: {name: watcherd}
evidence: {logs: true}
kubernetes: {clusterName: "0123", runsOn: eu-west-1/shop, helm: true}
azure:
  subscriptions: [00000000-0000-0000-0000-000000000001]
  clientId: 00000000-0000-0000-0000-00000000000a
  tenantId: 00000000-0000-0000-0000-00000000000c
  eventHub: {namespace: example.servicebus.windows.net, name: insights-activity-logs, consumerGroup: watcherd}
aws: {account: "011122223333", regions: [eu-west-1], roleArn: "arn:aws:iam::011122223333:role/watcherd"}
slack:
  tokenSecret: {name: slack}
  appTokenSecret: {name: slack}
  channel: "#deploys"
nats:
  url: nats://nats.example.com:4222
  credentialsSecret: {name: nats}
  stream: FINDINGS
  createStream: true
heartbeat: {urlSecret: {name: heartbeat}}
postgres: {urlSecret: {name: database, key: uri}}
extraSecrets: [atlas.example]
extraEnv: [{name: GOMEMLIMIT, value: 400MiB}]
extraVolumes: [{name: scratch, emptyDir: {}}]
extraVolumeMounts: [{name: scratch, mountPath: /scratch}]
config:
  graces: {stalled: 15m}
  sources:
    aws: [{account: "444455556666", regions: [us-east-1]}]
    atlas:
      projects: [5f1a2b3c4d5e6f7a8b9c0d1e]
      client_id: example
      client_secret_file: /etc/watcherd/extra/atlas.example/client-secret
  notify:
    lookup_by_email: false
    storm_threshold: 20
    destinations: [{name: payments, slack: {channel: "#payments"}}]
    routes: [{match: {namespace: payments}, to: [payments]}]
podLabels: {team: platform}
podAnnotations: {example.com/owner: platform}
tolerations: [{key: system, operator: Exists}]
podDisruptionBudget: {enabled: true}
networkPolicy:
  enabled: true
  apiFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress}}}]
  egress: [{ports: [{port: 443}, {port: 53, protocol: UDP}]}]
ingress: {enabled: true, className: public, host: watcherd.example.com, tlsSecretName: certificate}
serviceMonitor: {enabled: true, labels: {release: prometheus}}
prometheusRule: {enabled: true, alertLabels: {team: platform}}
grafanaDashboard: {enabled: true}
