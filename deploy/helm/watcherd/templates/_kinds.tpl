{{/*
Both the roles and the configuration come from this. It gives the namespaces, the rules of each scope,
the kinds to skip and the groups to read. With --reuse-values, values that are newer than the release are absent.
*/}}
{{- define "watcherd.access" -}}
{{- $k := .Values.kubernetes -}}
{{- $namespaces := $k.namespaces | default ($k.namespaced | ternary (list .Release.Namespace) list) -}}
{{- $access := dict "namespaces" $namespaces "clusterRules" list "namespaceRules" list "skip" list "groups" ($k.groups | default list) -}}
{{- $granted := list -}}
{{- $catalog := .Files.Get "kinds.yaml" | fromYaml -}}
{{- range $kind, $entry := $catalog -}}
  {{- $on := $entry.helm | ternary (or $k.helm $k.secrets) (dig $kind $entry.optional ($k.kinds | default dict)) -}}
  {{- $wanted := true -}}
  {{- if and $entry.custom $k.groups -}}
    {{- $wanted = regexMatch (printf "^(%s)$" (join "|" $k.groups | replace "." `\.` | replace "*" ".*")) $entry.group -}}
  {{- else if and $entry.custom $entry.optional $k.namespaced -}}
    {{- /* A namespace's admin may grant only what they hold, which is seldom every operator's kinds. */ -}}
    {{- $wanted = hasKey ($k.kinds | default dict) $kind -}}
  {{- end -}}
  {{- if or (not $on) (and $entry.clusterWide $k.namespaced (not $entry.custom)) -}}
    {{- if not $entry.helm }}{{ $_ := set $access "skip" (append $access.skip $kind) }}{{ end -}}
  {{- else if and $wanted (not (and $entry.clusterWide $k.namespaced)) -}}
    {{- $granted = append $granted (dict "group" $entry.group "resources" (list (splitList "." $kind | first)) "clusterWide" $entry.clusterWide) -}}
  {{- end -}}
{{- end -}}
{{- range $kind, $_ := $k.kinds -}}
  {{- if not (hasKey $catalog $kind) }}{{ fail (printf "kubernetes.kinds.%s is not in the chart's kinds.yaml: grant it with kubernetes.extraKinds" $kind) }}{{ end -}}
{{- end -}}
{{- range $k.extraKinds -}}
  {{- if not (regexMatch `^[a-z0-9-]+(\.[a-z0-9-]+)+$` (toString .group)) -}}
    {{- fail (printf "kubernetes.extraKinds: %q must name one API group, such as example.com: a wildcard or the core group would reach Secrets" (toString .group)) -}}
  {{- else if and .clusterWide $k.namespaced -}}
    {{- fail (printf "kubernetes.extraKinds: %s is clusterWide, and kubernetes.namespaced makes no ClusterRole" .group) -}}
  {{- end -}}
  {{- $granted = append $granted . -}}
  {{- if $k.groups }}{{ $_ := set $access "groups" (append $access.groups .group | uniq) }}{{ end -}}
{{- end -}}
{{- range $granted -}}
  {{- $scope := or (default false .clusterWide) (empty $namespaces) | ternary "clusterRules" "namespaceRules" -}}
  {{- $rule := dict "apiGroups" (list .group) "resources" (.resources | default (list "*")) "verbs" (list "list" "watch") -}}
  {{- $_ := set $access $scope (append (get $access $scope) $rule) -}}
{{- end -}}
{{- if (.Values.evidence).logs -}}
  {{- $scope := empty $namespaces | ternary "clusterRules" "namespaceRules" -}}
  {{- $_ := set $access $scope (append (get $access $scope) (dict "apiGroups" (list "") "resources" (list "pods/log") "verbs" (list "get"))) -}}
{{- end -}}
{{- toYaml $access -}}
{{- end -}}
