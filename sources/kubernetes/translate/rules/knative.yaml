# A Service sums up its Configuration, Route and latest Revision, so those are judged only if they stand alone.
- apiVersion: serving.knative.dev/v1
  kind: Service
  resource: services
  failed: status.conditions.exists(c, c.type == 'Ready' && c.status == 'False')
  slow: status.conditions.exists(c, c.type == 'Ready' && c.?reason.orValue('') == 'RolloutInProgress')
  current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
  wanted: status.latestCreatedRevisionName
  serving: status.latestReadyRevisionName
- apiVersion: serving.knative.dev/v1
  kind: Configuration
  resource: configurations
  failed: &failsAlone >-
    !has(metadata.ownerReferences) && status.conditions.exists(c, c.type == 'Ready' && c.status == 'False')
  current: &ownedOrReady >-
    has(metadata.ownerReferences) || status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
  wanted: status.latestCreatedRevisionName
  serving: status.latestReadyRevisionName
- apiVersion: serving.knative.dev/v1
  kind: Route
  resource: routes
  failed: *failsAlone
  current: *ownedOrReady
# One that failed stays so after a later one works.
- apiVersion: serving.knative.dev/v1
  kind: Revision
  resource: revisions
  deliberate: status.conditions.exists(c, c.type == 'Active' && c.?reason.orValue('') == 'NoTraffic')
  current: "true"
# These are not Ready whenever there is no traffic. They are read as the links from a Revision to its Service.
- {apiVersion: autoscaling.internal.knative.dev/v1alpha1, kind: PodAutoscaler, resource: podautoscalers, current: "true"}
- {apiVersion: networking.internal.knative.dev/v1alpha1, kind: ServerlessService, resource: serverlessservices, current: "true"}
- {apiVersion: "*.internal.knative.dev/v1alpha1", current: "true"}
