{{- $v := .Values }}
{{- $sqlite := not $v.postgres.urlSecret.name }}
{{- $secrets := include "watcherd.secrets" . | fromYaml }}
{{- $labels := include "watcherd.ownLabels" . | fromYaml }}
{{- if and $v.azure.subscriptions (eq $v.azure.credential "workload_identity") }}
{{- $_ := set $labels "azure.workload.identity/use" "true" }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
{{ include "watcherd.metadata" (dict "root" .) }}
spec:
  replicas: {{ $v.replicas }}
  strategy:
    # On SQLite the old pod goes first, since it holds the volume.
    type: {{ $sqlite | ternary "Recreate" "RollingUpdate" }}
    {{- if not $sqlite }}
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels:
      {{- include "watcherd.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge $labels $v.podLabels ($v.commonLabels | default dict) | toYaml | nindent 8 }}
      annotations:
        {{- merge (dict "checksum/config" (include "watcherd.config" . | sha256sum)) $v.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "watcherd.serviceAccountName" . | quote }}
      automountServiceAccountToken: {{ $v.kubernetes.enabled }}
      # A Service named watcherd would otherwise set variables that start with WATCHERD_.
      enableServiceLinks: false
      {{- range $field, $value := dict "securityContext" $v.podSecurityContext "imagePullSecrets" $v.imagePullSecrets
        "priorityClassName" $v.priorityClassName "nodeSelector" $v.nodeSelector "tolerations" $v.tolerations
        "affinity" $v.affinity "topologySpreadConstraints" $v.topologySpreadConstraints }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if and (gt (int $v.replicas) 1) (not $v.topologySpreadConstraints) }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "watcherd.selectorLabels" . | nindent 14 }}
      {{- end }}
      containers:
        - name: watcherd
          image: {{ include "watcherd.image" . | quote }}
          imagePullPolicy: {{ $v.image.pullPolicy }}
          args:
            - run
            - --config=/etc/watcherd/config/watcherd.yaml
            - --log-level={{ $v.log.level }}
            - --log-format={{ $v.log.format }}
            - --output={{ $v.log.format }}
          {{- with $v.extraEnv }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            {{- if $v.api.tokenSecret.name }}
            - {name: api, containerPort: 8080}
            {{- end }}
            - {name: ops, containerPort: 9090}
          # Five minutes, for the store's migrations.
          startupProbe:
            httpGet: {path: /healthz, port: ops}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: ops}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: ops}
            periodSeconds: 5
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            {{- toYaml $v.resources | nindent 12 }}
          securityContext:
            {{- toYaml $v.securityContext | nindent 12 }}
          # No subPath: the kubelet would never update the file.
          volumeMounts:
            - {name: config, mountPath: /etc/watcherd/config, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if $sqlite }}
            - {name: data, mountPath: /var/lib/watcherd}
            {{- end }}
            {{- if $secrets }}
            - {name: secrets, mountPath: /etc/watcherd/secrets, readOnly: true}
            {{- end }}
            {{- range $i, $name := $v.extraSecrets }}
            - {name: extra-secret-{{ $i }}, mountPath: /etc/watcherd/extra/{{ $name }}, readOnly: true}
            {{- end }}
            {{- with $v.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: {{ include "watcherd.fullname" . }}
        - name: tmp
          emptyDir: {}
        {{- if $sqlite }}
        - name: data
          {{- if $v.persistence.enabled }}
          persistentVolumeClaim:
            claimName: {{ $v.persistence.existingClaim | default (include "watcherd.fullname" .) | quote }}
          {{- else }}
          emptyDir: {}
          {{- end }}
        {{- end }}
        {{- if $secrets }}
        - name: secrets
          projected:
            sources:
              {{- range $file, $secret := $secrets }}
              - secret:
                  name: {{ quote $secret.name }}
                  items:
                    - {key: {{ quote $secret.key }}, path: {{ $file }}}
              {{- end }}
        {{- end }}
        {{- range $i, $name := $v.extraSecrets }}
        - name: extra-secret-{{ $i }}
          secret:
            secretName: {{ quote $name }}
        {{- end }}
        {{- with $v.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
