{{/* Refuses values that contradict each other, all at once. The schema checks each value alone. */}}
{{- define "watcherd.check" -}}
{{- $v := .Values -}}
{{- $azure := $v.azure -}}
{{- $hub := $azure.eventHub -}}
{{- $postgres := $v.postgres.urlSecret.name -}}
{{- $token := $v.api.tokenSecret.name -}}
{{- $several := gt (int $v.replicas) 1 -}}
{{- $access := include "watcherd.access" . | fromYaml -}}
{{- $config := include "watcherd.config" . | fromYaml -}}
{{- $slack := dig "notify" "slack" dict $config | default dict -}}
{{- $nats := dig "notify" "nats" dict $config | default dict -}}
{{- $mistakes := include "watcherd.credentials" (dict "value" $v.config "key" "config" "path" "config") | splitList "\n" | compact -}}
{{- range $mistake, $made := dict
  "image.repository is required: no image is published, so build the Dockerfile and push it"
    (not $v.image.repository)
  "replicas above 1 need postgres.urlSecret: only one daemon can use a SQLite file"
    (and $several (not $postgres))
  "persistence.existingClaim is not used with postgres.urlSecret, or with persistence off"
    (and $v.persistence.existingClaim (or $postgres (not $v.persistence.enabled)))
  "podDisruptionBudget needs replicas above 1: with one it protects nothing, or blocks every drain"
    (and $v.podDisruptionBudget.enabled (not $several))
  "ingress needs api.tokenSecret: without a token the API listens on loopback alone"
    (and $v.ingress.enabled (not $token))
  "api.readTokenSecret needs api.tokenSecret"
    (and $v.api.readTokenSecret.name (not $token))
  "api.reportTokenSecret needs api.tokenSecret"
    (and ($v.api.reportTokenSecret).name (not $token))
  "ingress.host is required"
    (and $v.ingress.enabled (not $v.ingress.host))
  "service.type needs api.tokenSecret: without a token the API has no Service"
    (and (ne $v.service.type "ClusterIP") (not $token))
  "networkPolicy.apiFrom must admit the ingress controller"
    (and $v.networkPolicy.enabled $v.ingress.enabled (not $v.networkPolicy.apiFrom))
  "networkPolicy.metricsFrom must admit Prometheus"
    (and $v.networkPolicy.enabled $v.serviceMonitor.enabled (not $v.networkPolicy.metricsFrom))
  "prometheusRule needs serviceMonitor, or prometheusRule.selector to find the series"
    (and $v.prometheusRule.enabled (not $v.serviceMonitor.enabled) (not $v.prometheusRule.selector))
  "serviceAccount.name is required when serviceAccount.create is off"
    (and (not $v.serviceAccount.create) (not $v.serviceAccount.name))
  "nothing is watched: turn kubernetes.enabled on, or name azure.subscriptions or aws.account"
    (not $config.sources)
  "kubernetes.kinds leaves nothing to read: turn a kind on, or kubernetes.enabled off"
    (and $v.kubernetes.enabled (not $access.clusterRules) (not $access.namespaceRules))
  "azure.subscriptions is required with the other azure values"
    (and (not $azure.subscriptions) (or $azure.clientId $azure.clientSecret.name $hub.namespace $hub.name $hub.connectionStringSecret.name))
  "azure.clientId is required for workload identity"
    (and $azure.subscriptions (eq $azure.credential "workload_identity") (not $azure.clientId))
  "azure.clientSecret is used only with azure.credential: client_secret"
    (and $azure.clientSecret.name (ne $azure.credential "client_secret"))
  "azure.credential: client_secret needs azure.tenantId, azure.clientId and azure.clientSecret"
    (and (eq $azure.credential "client_secret") (not (and $azure.tenantId $azure.clientId $azure.clientSecret.name)))
  "azure.eventHub needs either namespace or connectionStringSecret"
    (and (or $hub.namespace $hub.name $hub.consumerGroup) (eq (empty $hub.namespace) (empty $hub.connectionStringSecret.name)))
  "azure.eventHub.name is required with its namespace"
    (and $hub.namespace (not $hub.name))
  "aws.account and aws.regions go together"
    (ne (empty $v.aws.account) (empty $v.aws.regions))
  "aws.roleArn annotates the chart's service account: with your own, annotate that one"
    (and $v.aws.roleArn (not $v.serviceAccount.create))
  "slack takes tokenSecret or webhookSecret, not both"
    (and $v.slack.tokenSecret.name $v.slack.webhookSecret.name)
  "slack.channel is required with slack.tokenSecret"
    (and $v.slack.tokenSecret.name (not $slack.channel))
  "slack.channel and slack.appTokenSecret need slack.tokenSecret"
    (and (or $v.slack.channel $v.slack.appTokenSecret.name) (not (or $slack.token_file $slack.token)))
  "nats takes url or urlSecret, not both"
    (and $v.nats.url $v.nats.urlSecret.name)
  "nats.url holds a credential: put it in a Secret, and name that in nats.urlSecret"
    (contains "@" $v.nats.url)
  "nats needs url or urlSecret"
    (and $nats (not (or $nats.url $nats.url_file))) -}}
  {{- if $made }}{{ $mistakes = append $mistakes $mistake }}{{ end -}}
{{- end -}}
{{- if $mistakes }}{{ fail (printf "\n- %s" (join "\n- " $mistakes)) }}{{ end -}}
{{- end -}}

{{/* A line for each credential, which would land in the ConfigMap and Helm's history. A ${VARIABLE} is none. */}}
{{- define "watcherd.credentials" -}}
{{- if kindIs "map" .value -}}
  {{- range $key, $value := .value -}}
    {{- if not (has $key (list "tags" "labels" "mentions")) -}}
      {{- include "watcherd.credentials" (dict "value" $value "key" $key "path" (printf "%s.%s" $.path $key)) -}}
    {{- end -}}
  {{- end -}}
{{- else if kindIs "slice" .value -}}
  {{- range $i, $value := .value -}}
    {{- include "watcherd.credentials" (dict "value" $value "key" "" "path" (printf "%s[%d]" $.path $i)) -}}
  {{- end -}}
{{- else if and .value (not (regexMatch `^\$\{\w+\}$` (toString .value))) -}}
  {{- $named := regexMatch `(^|_)(token|secret|password)$|^(webhook_url|connection_string|secret_access_key|private_key|routing_key)$` .key -}}
  {{- if or $named (regexMatch `\.(heartbeat|webhook|teams)\.url$` .path) (regexMatch `://[^/\s]*@` (toString .value)) -}}
    {{- printf "%s is a credential: list its Secret in extraSecrets, and set %s_file to /etc/watcherd/extra/SECRET/KEY\n" .path .key -}}
  {{- end -}}
{{- end -}}
{{- end -}}
