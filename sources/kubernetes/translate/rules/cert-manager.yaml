# A failure that came before the latest spec stays in the status, even once the Secret matches that spec again.
- apiVersion: cert-manager.io/v1
  kind: Certificate
  # The next attempt is an hour or more away. Ready stays True if this was a renewal.
  failed: >-
    status.conditions.exists(c, c.type == 'Issuing' && c.status == 'False' && c.?reason.orValue('') != 'Issued'
      && (has(status.failedIssuanceAttempts) || has(status.lastFailureTime) || c.?reason.orValue('') == 'Failed')
      && c.?observedGeneration.orValue(metadata.?generation.orValue(0)) >= metadata.?generation.orValue(0))
  retrying: >-
    status.?failedIssuanceAttempts.orValue(0) > 0 && !status.conditions.exists(c, c.type == 'Issuing' && c.status == 'False')
    || status.conditions.exists(c, c.type == 'Ready' && c.?reason.orValue('') == 'Expired')
  slow: >-
    status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
    && status.conditions.exists(c, c.type == 'Issuing' && c.status == 'True')
  current: >-
    status.conditions.exists(c, c.type == 'Ready' && c.status == 'True'
      && c.?observedGeneration.orValue(metadata.?generation.orValue(0)) >= metadata.?generation.orValue(0))
  code: >-
    has(status.failedIssuanceAttempts) ? 'IssuanceFailed' : status.conditions.filter(c, c.type == 'Issuing')[0].reason
  message: >-
    (has(status.revision) ? 'it has not been issued again: ' : 'it has never been issued: ')
    + status.conditions.filter(c, c.type == 'Issuing')[0].message
    + (has(status.notAfter) ? '; the present certificate is valid until ' + status.notAfter : '')
  dependsOn: >-
    [{'apiVersion': spec.issuerRef.?group.orValue('cert-manager.io') + '/v1', 'kind': spec.issuerRef.?kind.orValue('Issuer'),
      'name': spec.issuerRef.name}]
