- apiVersion: bitnami.com/v1alpha1
  kind: SealedSecret
  # The controller gives up after a few attempts.
  failed: status.conditions.exists(c, c.type == 'Synced' && c.status == 'False' && c.message.contains('no key could decrypt'))
  retrying: status.conditions.exists(c, c.type == 'Synced' && c.status == 'False')
  code: "'NotUnsealed'"
