rules:
  - apiVersion: example.com/v1
    current: status.colour == 'white'
    failed: status.colour == 'black'
    severity: critical
