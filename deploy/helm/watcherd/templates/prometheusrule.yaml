{{- with .Values.prometheusRule }}
{{- if .enabled }}
{{- $selector := .selector | default (printf "job=%q, namespace=%q" (print (include "watcherd.fullname" $) "-ops") $.Release.Namespace) }}
{{- $rules := ($.Files.Get "monitoring/alerts.yaml" | fromYaml).rules }}
{{- range $rule := $rules }}
{{- $_ := set $rule "expr" (replace "SELECTOR" $selector $rule.expr) }}
{{- $release := dict "namespace" $.Release.Namespace "service" (include "watcherd.fullname" $) }}
{{- $_ := mergeOverwrite $rule.labels $release $.Values.prometheusRule.alertLabels }}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "watcherd.metadata" (dict "root" $ "labels" .labels) }}
spec:
  groups:
    - name: watcherd
      rules:
        {{- toYaml $rules | nindent 8 }}
{{- end }}
{{- end }}
