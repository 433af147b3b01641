kubernetes:
  namespaces: [default, some-namespaces]
  helm: true
  kinds: {events: false, ingresses: false, apiservices: false}
persistence: {storageClass: fast, size: 10Gi}
