# Active=False only means that there is no work. Fallback=True means that a trigger cannot be
# read and a fixed number of replicas runs instead, which KEDA still calls Ready.
- apiVersion: keda.sh/v1alpha1
  kind: ScaledObject
  resource: scaledobjects
  deliberate: &paused >-
    metadata.?annotations[?'autoscaling.keda.sh/paused-replicas'].hasValue()
    || status.?conditions.orValue([]).exists(c, c.type == 'Paused' && c.status == 'True')
  retrying: &failing >-
    status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'False' || c.type == 'Fallback' && c.status == 'True')
  code: &code >-
    status.conditions.filter(c, c.type == 'Ready' && c.status == 'False' || c.type == 'Fallback' && c.status == 'True')[0].reason
  message: &message >-
    status.conditions.filter(c, c.type == 'Ready' && c.status == 'False' || c.type == 'Fallback' && c.status == 'True')[0].message
- {apiVersion: keda.sh/v1alpha1, kind: ScaledJob, resource: scaledjobs, deliberate: *paused, retrying: *failing, code: *code, message: *message}
