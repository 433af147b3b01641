{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- /* A rule with no peers would admit everyone, so it is left out. */}}
{{- $ingress := list }}
{{- range $port, $peers := dict "api" .apiFrom "ops" .metricsFrom }}
{{- if $peers }}
{{- $ingress = append $ingress (dict "from" $peers "ports" (list (dict "port" $port "protocol" "TCP"))) }}
{{- end }}
{{- end -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "watcherd.metadata" (dict "root" $) }}
spec:
  podSelector:
    matchLabels:
      {{- include "watcherd.selectorLabels" $ | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress:
    {{- toYaml $ingress | nindent 4 }}
  {{- with .egress }}
  egress:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
