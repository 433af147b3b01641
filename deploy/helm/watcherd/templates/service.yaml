# Apart from the API's Service, so that exposing that one never exposes the port with no token.
apiVersion: v1
kind: Service
{{ include "watcherd.metadata" (dict "root" . "suffix" "-ops" "labels" (dict "app.kubernetes.io/component" "ops")) }}
spec:
  # A pod is unready when its store or engine fails, which is when its metrics matter most.
  publishNotReadyAddresses: true
  selector:
    {{- include "watcherd.selectorLabels" . | nindent 4 }}
  ports:
    - {name: ops, port: 9090, targetPort: ops}
{{- if .Values.api.tokenSecret.name }}
---
apiVersion: v1
kind: Service
{{ include "watcherd.metadata" (dict "root" . "annotations" .Values.service.annotations) }}
spec:
  type: {{ .Values.service.type }}
  {{- if not .Values.postgres.urlSecret.name }}
  # On SQLite there is no other pod to turn to, and an unready one can still say what is wrong.
  publishNotReadyAddresses: true
  {{- end }}
  selector:
    {{- include "watcherd.selectorLabels" . | nindent 4 }}
  ports:
    - {name: api, port: {{ .Values.service.port }}, targetPort: api, appProtocol: http}
{{- end }}
