{{- with .Values.grafanaDashboard }}
{{- if .enabled -}}
apiVersion: v1
kind: ConfigMap
{{ include "watcherd.metadata" (dict "root" $ "suffix" "-dashboard" "labels" .labels "annotations" .annotations) }}
data:
  watcherd.json: |
    {{- $.Files.Get "monitoring/dashboard.json" | nindent 4 }}
{{- end }}
{{- end }}
