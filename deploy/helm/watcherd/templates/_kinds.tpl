{{/*
Both the roles and the configuration come from this, so that watcherd requests what it is
granted and nothing else. It gives the namespaces, the rules of each scope, and the kinds to skip.
*/}}
{{- define "watcherd.access" -}}
{{- $k := .Values.kubernetes -}}
{{- $namespaces := $k.namespaces | default ($k.namespaced | ternary (list .Release.Namespace) list) -}}
{{- $access := dict "namespaces" $namespaces "clusterRules" list "namespaceRules" list "skip" list -}}
{{- range $kind, $entry := .Files.Get "kinds.yaml" | fromYaml -}}
  {{- $wide := $entry.clusterWide -}}
  {{- $on := $entry.helm | ternary $k.helm (get $k.kinds $kind) -}}
  {{- if and $on (not (and $wide $k.namespaced)) -}}
    {{- $scope := or $wide (empty $namespaces) | ternary "clusterRules" "namespaceRules" -}}
    {{- $rule := dict "apiGroups" (list $entry.group) "resources" (list $kind) "verbs" (list "list" "watch") -}}
    {{- $_ := set $access $scope (append (get $access $scope) $rule) -}}
  {{- else if not $entry.helm -}}
    {{- $_ := set $access "skip" (append $access.skip $kind) -}}
  {{- end -}}
{{- end -}}
{{- toYaml $access -}}
{{- end -}}
