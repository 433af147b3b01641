{{/* The Secrets that are named, by the file that each becomes. */}}
{{- define "watcherd.secrets" -}}
{{- $v := .Values -}}
{{- range $file, $secret := dict
  "api-read-token" $v.api.readTokenSecret
  "api-report-token" ($v.api.reportTokenSecret | default dict)
  "api-token" $v.api.tokenSecret
  "azure-client-secret" $v.azure.clientSecret
  "event-hub-connection-string" $v.azure.eventHub.connectionStringSecret
  "heartbeat-url" $v.heartbeat.urlSecret
  "nats-credentials" $v.nats.credentialsSecret
  "nats-token" $v.nats.tokenSecret
  "nats-url" $v.nats.urlSecret
  "postgres-url" $v.postgres.urlSecret
  "slack-app-token" $v.slack.appTokenSecret
  "slack-token" $v.slack.tokenSecret
  "slack-webhook-url" $v.slack.webhookSecret -}}
{{- if $secret.name }}
{{ $file }}: {{ toJson $secret }}
{{- end -}}
{{- end -}}
{{- end -}}

{{/* watcherd.yaml. */}}
{{- define "watcherd.config" -}}
{{- $v := .Values -}}
{{- $files := dict -}}
{{- range $file, $_ := include "watcherd.secrets" . | fromYaml -}}
  {{- $_ := set $files $file (print "/etc/watcherd/secrets/" $file) -}}
{{- end -}}
{{- $ingressURL := and $v.ingress.enabled $v.ingress.tlsSecretName (print "https://" $v.ingress.host) -}}

{{- $config := dict
  "listen" ($v.api.tokenSecret.name | empty | ternary "127.0.0.1:8080" ":8080")
  "ops_listen" ":9090"
  "installation" $v.installation
  "store" ($v.postgres.urlSecret.name | empty | ternary "/var/lib/watcherd/watcherd.db" "")
  "store_file" (get $files "postgres-url")
  "api" (dict "token_file" (get $files "api-token") "read_token_file" (get $files "api-read-token") "report_token_file" (get $files "api-report-token"))
  "evidence" (dict "logs" ($v.evidence).logs)
  "external_url" ($v.api.externalUrl | default $ingressURL)
  "heartbeat" (dict "url_file" (get $files "heartbeat-url"))
  "sources" dict
  "notify" (dict
    "slack" (dict
      "token_file" (get $files "slack-token")
      "app_token_file" (get $files "slack-app-token")
      "webhook_url_file" (get $files "slack-webhook-url")
      "channel" $v.slack.channel)
    "nats" (dict
      "url" $v.nats.url
      "url_file" (get $files "nats-url")
      "credentials_file" (get $files "nats-credentials")
      "token_file" (get $files "nats-token")
      "stream" $v.nats.stream
      "create_stream" $v.nats.createStream)) -}}

{{- if $v.kubernetes.enabled -}}
  {{- $access := include "watcherd.access" . | fromYaml -}}
  {{- $cluster := dict "name" $v.kubernetes.clusterName "runs_on" $v.kubernetes.runsOn "namespaces" $access.namespaces "skip" $access.skip "groups" $access.groups -}}
  {{- include "watcherd.prune" $cluster -}}
  {{- if $v.kubernetes.secrets }}{{ $_ := set $cluster "secrets" true }}{{ end -}}
  {{- $_ := set $config.sources "kubernetes" (list (set $cluster "helm" $v.kubernetes.helm)) -}}
{{- end -}}
{{- if $v.azure.subscriptions -}}
  {{- $_ := set $config.sources "azure" (dict
    "subscriptions" $v.azure.subscriptions
    "credential" $v.azure.credential
    "client_id" $v.azure.clientId
    "tenant_id" $v.azure.tenantId
    "client_secret_file" (get $files "azure-client-secret")
    "cloud" $v.azure.cloud
    "event_hub" (dict
      "namespace" $v.azure.eventHub.namespace
      "connection_string_file" (get $files "event-hub-connection-string")
      "name" $v.azure.eventHub.name
      "consumer_group" $v.azure.eventHub.consumerGroup)) -}}
{{- end -}}
{{- if $v.aws.account -}}
  {{- $_ := set $config.sources "aws" (list (dict "account" $v.aws.account "regions" $v.aws.regions)) -}}
{{- end -}}

{{- include "watcherd.prune" $config -}}
{{- include "watcherd.merge" (dict "into" $config "from" (deepCopy $v.config) "path" "config") -}}
{{- toYaml $config -}}
{{- end -}}

{{/* Removes a map's empty values, at any depth, so that watcherd's own defaults hold. */}}
{{- define "watcherd.prune" -}}
{{- range $key, $value := . -}}
  {{- if kindIs "map" $value }}{{ include "watcherd.prune" $value }}{{ end -}}
  {{- if empty $value }}{{ $_ := unset $ $key }}{{ end -}}
{{- end -}}
{{- end -}}

{{/* Adds one map to another. Neither side wins a clash, since the roles and mounts follow the values. */}}
{{- define "watcherd.merge" -}}
{{- range $key, $theirs := .from -}}
  {{- $ours := get $.into $key -}}
  {{- $path := printf "%s.%s" $.path $key -}}
  {{- if and (kindIs "map" $ours) (kindIs "map" $theirs) -}}
    {{- include "watcherd.merge" (dict "into" $ours "from" $theirs "path" $path) -}}
  {{- else if and (kindIs "slice" $ours) (kindIs "slice" $theirs) -}}
    {{- $_ := set $.into $key (concat $ours $theirs) -}}
  {{- else if or $ours (hasKey $.into (print $key "_file")) (hasKey $.into (trimSuffix "_file" $key)) -}}
    {{- fail (printf "%s is already set by the chart or by another value: remove it" $path) -}}
  {{- else -}}
    {{- $_ := set $.into $key $theirs -}}
  {{- end -}}
{{- end -}}
{{- end -}}
