apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  labels: {app: api}
  {{- with .Values.commit }}
  annotations: {org.opencontainers.image.revision: {{ quote . }}, org.opencontainers.image.source: "https://ci:hunter2@git.example.com/api"}
  {{- end }}
spec:
  replicas: 2
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
        - name: api
          image: registry.example.com/api:{{ .Values.tag }}
          ports: [{name: http, containerPort: 8080}]
          {{- with .Values.password }}
          env: [{name: PASSWORD, value: {{ quote . }}}]
          {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: api
  labels: {app: api}
spec:
  selector: {app: {{ .Values.selects }}}
  ports: [{name: http, port: 80, targetPort: http}]
