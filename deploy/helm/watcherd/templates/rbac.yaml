{{- define "watcherd.role" }}
{{- range $kind := list .kind (print .kind "Binding") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ include "watcherd.roleName" $.root | quote }}
  {{- with $.namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "watcherd.labels" $.root | nindent 4 }}
{{- if eq $kind $.kind }}
rules:
  {{- toYaml $.rules | nindent 2 }}
{{- else }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $.kind }}
  name: {{ include "watcherd.roleName" $.root | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ include "watcherd.serviceAccountName" $.root | quote }}
    namespace: {{ $.root.Release.Namespace | quote }}
{{- end }}
{{- end }}
{{- end }}

{{- if and .Values.rbac.create .Values.kubernetes.enabled }}
{{- $access := include "watcherd.access" . | fromYaml }}
{{- with $access.clusterRules }}
{{- include "watcherd.role" (dict "root" $ "kind" "ClusterRole" "rules" .) }}
{{- end }}
{{- if $access.namespaceRules }}
{{- range $access.namespaces }}
{{- include "watcherd.role" (dict "root" $ "kind" "Role" "namespace" . "rules" $access.namespaceRules) }}
{{- end }}
{{- end }}
{{- end }}
