# The kinds that watcherd reads. The rest is made from the code by `make docs`.
namespaces: {group: "", clusterWide: true, helm: false}
nodes: {group: "", clusterWide: true, helm: false}
pods: {group: "", clusterWide: false, helm: false}
events: {group: "", clusterWide: false, helm: false}
services: {group: "", clusterWide: false, helm: false}
endpointslices: {group: "discovery.k8s.io", clusterWide: false, helm: false}
deployments: {group: "apps", clusterWide: false, helm: false}
replicasets: {group: "apps", clusterWide: false, helm: false}
statefulsets: {group: "apps", clusterWide: false, helm: false}
daemonsets: {group: "apps", clusterWide: false, helm: false}
ingresses: {group: "networking.k8s.io", clusterWide: false, helm: false}
validatingwebhookconfigurations: {group: "admissionregistration.k8s.io", clusterWide: true, helm: false}
mutatingwebhookconfigurations: {group: "admissionregistration.k8s.io", clusterWide: true, helm: false}
apiservices: {group: "apiregistration.k8s.io", clusterWide: true, helm: false}
rollouts: {group: "argoproj.io", clusterWide: false, helm: false}
helmreleases: {group: "helm.toolkit.fluxcd.io", clusterWide: false, helm: false}
secrets: {group: "", clusterWide: false, helm: true}
