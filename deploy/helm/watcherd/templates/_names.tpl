{{- define "watcherd.name" -}}
{{- .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{/* Short enough for a Service's name with "-ops" after it. */}}
{{- define "watcherd.fullname" -}}
{{- $name := include "watcherd.name" . -}}
{{- $full := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) -}}
{{- .Values.fullnameOverride | default $full | replace "." "-" | trunc 59 | trimSuffix "-" -}}
{{- end -}}

{{/* Roles lie outside the release's namespace, where a release of the same name may have its own. */}}
{{- define "watcherd.roleName" -}}
{{- printf "%s:%s" .Release.Namespace (include "watcherd.fullname" .) -}}
{{- end -}}

{{- define "watcherd.serviceAccountName" -}}
{{- .Values.serviceAccount.name | default (include "watcherd.fullname" .) -}}
{{- end -}}

{{- define "watcherd.image" -}}
{{- with .Values.image -}}
{{- .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion | toString | replace "+" "_" }}{{ end -}}
{{- end -}}
{{- end -}}

{{- define "watcherd.selectorLabels" -}}
app.kubernetes.io/name: {{ include "watcherd.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* The chart's own labels win, since selectors depend on them. */}}
{{- define "watcherd.labels" -}}
{{- merge (include "watcherd.ownLabels" . | fromYaml) (.Values.commonLabels | default dict) | toYaml -}}
{{- end -}}

{{- define "watcherd.ownLabels" -}}
{{ include "watcherd.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 | quote }}
{{- end -}}

{{/* An object's metadata. Takes root, and optionally suffix, labels and annotations. */}}
{{- define "watcherd.metadata" -}}
metadata:
  name: {{ include "watcherd.fullname" .root }}{{ .suffix }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels:
    {{- merge (include "watcherd.ownLabels" .root | fromYaml) (.labels | default dict) (.root.Values.commonLabels | default dict) | toYaml | nindent 4 }}
  {{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end -}}
