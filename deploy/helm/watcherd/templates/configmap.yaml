{{- include "watcherd.check" . -}}
apiVersion: v1
kind: ConfigMap
{{ include "watcherd.metadata" (dict "root" .) }}
data:
  watcherd.yaml: |
    {{- include "watcherd.config" . | nindent 4 }}
