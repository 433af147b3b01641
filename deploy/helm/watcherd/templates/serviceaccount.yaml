{{- if .Values.serviceAccount.create }}
{{- $annotations := dict "eks.amazonaws.com/role-arn" .Values.aws.roleArn }}
{{- if eq .Values.azure.credential "workload_identity" }}
{{- $_ := set $annotations "azure.workload.identity/client-id" .Values.azure.clientId }}
{{- $_ := set $annotations "azure.workload.identity/tenant-id" .Values.azure.tenantId }}
{{- end }}
{{- include "watcherd.prune" $annotations }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "watcherd.serviceAccountName" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "watcherd.labels" . | nindent 4 }}
  {{- with merge $annotations .Values.serviceAccount.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
automountServiceAccountToken: false
{{- end }}
