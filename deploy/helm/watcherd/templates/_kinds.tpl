{{/*
The one table behind both the roles and the configuration, so that watcherd requests what it is
granted and nothing else. It gives the namespaces, the rules of each scope, and the kinds to skip.
*/}}
{{- define "watcherd.access" -}}
{{- $k := .Values.kubernetes -}}
{{- $groups := dict
  "pods" "" "events" "" "services" "" "secrets" "" "namespaces" "" "nodes" ""
  "deployments" "apps" "replicasets" "apps" "statefulsets" "apps" "daemonsets" "apps"
  "endpointslices" "discovery.k8s.io"
  "ingresses" "networking.k8s.io"
  "rollouts" "argoproj.io"
  "helmreleases" "helm.toolkit.fluxcd.io"
  "validatingwebhookconfigurations" "admissionregistration.k8s.io"
  "mutatingwebhookconfigurations" "admissionregistration.k8s.io"
  "apiservices" "apiregistration.k8s.io" -}}
{{- $clusterWide := list "namespaces" "nodes" "validatingwebhookconfigurations" "mutatingwebhookconfigurations" "apiservices" -}}
{{- $namespaces := $k.namespaces | default ($k.namespaced | ternary (list .Release.Namespace) list) -}}
{{- $access := dict "namespaces" $namespaces "clusterRules" list "namespaceRules" list "skip" list -}}
{{- range $kind, $group := $groups -}}
  {{- $wide := has $kind $clusterWide -}}
  {{- $on := eq $kind "secrets" | ternary $k.helm (get $k.kinds $kind) -}}
  {{- if and $on (not (and $wide $k.namespaced)) -}}
    {{- $scope := or $wide (empty $namespaces) | ternary "clusterRules" "namespaceRules" -}}
    {{- $rule := dict "apiGroups" (list $group) "resources" (list $kind) "verbs" (list "list" "watch") -}}
    {{- $_ := set $access $scope (append (get $access $scope) $rule) -}}
  {{- else if ne $kind "secrets" -}}
    {{- $_ := set $access "skip" (append $access.skip $kind) -}}
  {{- end -}}
{{- end -}}
{{- toYaml $access -}}
{{- end -}}
