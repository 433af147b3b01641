{{- with .Values.persistence }}
{{- if and .enabled (not .existingClaim) (not $.Values.postgres.urlSecret.name) -}}
apiVersion: v1
kind: PersistentVolumeClaim
{{ include "watcherd.metadata" (dict "root" $ "annotations" (dict "helm.sh/resource-policy" "keep")) }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ quote .size }}
{{- end }}
{{- end }}
