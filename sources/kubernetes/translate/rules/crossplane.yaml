# The convention reads Ready, Synced, Installed and Healthy. But a managed resource
# reports an error for as long as one that it refers to is being made.
- apiVersion: "*.upbound.io/v1"
  slow: &reference >-
    status.?conditions.orValue([]).exists(c, c.type == 'Synced' && c.?message.orValue('').contains('referenced resource may not yet be ready'))
- apiVersion: "*.crossplane.io/v1"
  slow: *reference
- {apiVersion: apiextensions.crossplane.io/v1, kind: CompositeResourceDefinition, resource: compositeresourcedefinitions, clusterWide: true}
- {apiVersion: pkg.crossplane.io/v1, kind: Configuration, resource: configurations, clusterWide: true}
- {apiVersion: pkg.crossplane.io/v1, kind: Function, resource: functions, clusterWide: true}
- {apiVersion: pkg.crossplane.io/v1, kind: Provider, resource: providers, clusterWide: true}
