{{/* Short enough for the endings that the CronJob and the backfill add. */}}
{{- define "clickmill.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-clickmill" .Release.Name) (contains "clickmill" .Release.Name) -}}
{{- if gt (len $name) 45 -}}
{{ trunc 36 $name }}-{{ sha256sum $name | trunc 8 }}
{{- else -}}
{{ $name }}
{{- end -}}
{{- end }}

{{- define "clickmill.labels" -}}
app.kubernetes.io/name: clickmill
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "clickmill.serviceAccount" -}}
{{- if .Values.serviceAccount.create -}}
{{ .Values.serviceAccount.name | default (include "clickmill.fullname" .) }}
{{- else -}}
{{ required "serviceAccount.name is needed when serviceAccount.create is false" .Values.serviceAccount.name }}
{{- end -}}
{{- end }}

{{/*
A pod template. Takes root; component (coordinator or worker); and, for a
coordinator, config, the name of its file in the ConfigMap.
*/}}
{{- define "clickmill.pod" -}}
{{- $values := .root.Values -}}
{{- $own := get $values .component -}}
metadata:
  labels:
    {{- include "clickmill.labels" .root | nindent 4 }}
    app.kubernetes.io/component: {{ .component }}
    {{- with $values.podLabels }}{{ toYaml . | nindent 4 }}{{ end }}
  annotations: {{ toJson $values.podAnnotations }}
spec:
  restartPolicy: Never
  serviceAccountName: {{ include "clickmill.serviceAccount" .root | quote }}
  automountServiceAccountToken: {{ and (eq .component "coordinator") (eq $values.executor "kubernetes") }}
  # A Service named clickmill-… would set variables that read as flags.
  enableServiceLinks: false
  securityContext: {{ toJson $values.podSecurityContext }}
  {{- with $values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- range $field, $value := pick $own "nodeSelector" "tolerations" "affinity" }}
  {{- with $value }}
  {{ $field }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  containers:
    - name: {{ .component }}
      image: {{ printf "%s:%s" $values.image.repository ($values.image.tag | default .root.Chart.AppVersion) | quote }}
      imagePullPolicy: {{ $values.image.pullPolicy }}
      command: [clickmill]
      {{- if .config }}
      args:
        - run
        - --config=/etc/clickmill/{{ .config }}
        {{- if eq $values.executor "kubernetes" }}
        - --k8s-pod-template=/etc/clickmill/worker-pod.yaml
        {{- end }}
      {{- end }}
      terminationMessagePolicy: FallbackToLogsOnError
      securityContext: {{ toJson $values.securityContext }}
      resources: {{ toJson $own.resources }}
      {{- with $values.s3.existingSecret }}
      envFrom:
        - secretRef: {name: {{ quote . }}}
      {{- end }}
      env:
        - {name: TMPDIR, value: /scratch}
        {{- with $values.s3.region }}
        - {name: AWS_REGION, value: {{ quote . }}}
        {{- end }}
        {{- with $values.s3.endpoint }}
        - {name: AWS_ENDPOINT_URL, value: {{ quote . }}}
        {{- end }}
        {{- with $values.anonymize.existingSecret }}
        - name: CLICKMILL_SECRET
          valueFrom: {secretKeyRef: {name: {{ quote . }}, key: {{ quote $values.anonymize.key }}}}
        {{- end }}
        {{- if and .config $values.catalog.existingSecret }}
        {{- range list "CLICKMILL_CATALOG_TOKEN" "CLICKMILL_CATALOG_CREDENTIAL" }}
        - name: {{ . }}
          valueFrom: {secretKeyRef: {name: {{ quote $values.catalog.existingSecret }}, key: {{ . }}, optional: true}}
        {{- end }}
        {{- end }}
        {{- range $values.env }}
        {{- if and (eq .name "CLICKMILL_SECRET") .value }}{{ fail "env would show CLICKMILL_SECRET in every pod's spec: use anonymize.existingSecret" }}{{ end }}
        {{- end }}
        {{- with $values.env }}{{ toYaml . | nindent 8 }}{{ end }}
      volumeMounts:
        - {name: scratch, mountPath: /scratch}
        {{- if .config }}
        - {name: config, mountPath: /etc/clickmill, readOnly: true}
        {{- end }}
        {{- with $values.volumeMounts }}{{ toYaml . | nindent 8 }}{{ end }}
  volumes:
    - name: scratch
      {{- $values.scratch | default (dict "emptyDir" dict) | toYaml | nindent 6 }}
    {{- if .config }}
    - name: config
      configMap: {name: {{ include "clickmill.fullname" .root | quote }}}
    {{- end }}
    {{- with $values.volumes }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end }}

{{/* The spec of a coordinator's Job. Takes root, config, and deadline in seconds. */}}
{{- define "clickmill.job" -}}
activeDeadlineSeconds: {{ int64 .deadline }}
backoffLimit: 4
podFailurePolicy:
  rules:
    - action: Ignore
      onPodConditions: [{type: DisruptionTarget, status: "True"}]
    # 2 is a mistake that no retry cures. 4 has published, but left files out.
    - action: FailJob
      onExitCodes: {containerName: coordinator, operator: In, values: [2, 4]}
template:
  {{- include "clickmill.pod" (dict "root" .root "component" "coordinator" "config" .config) | nindent 2 }}
{{- end }}

{{/* A --config file. Takes root, and settings that take precedence over the common ones. */}}
{{- define "clickmill.config" -}}
{{- $values := .root.Values -}}
{{- $flags := dict "input" (ternary (list $values.input) $values.input (kindIs "string" $values.input)) "output" $values.output "executor" $values.executor -}}
{{- if eq $values.executor "kubernetes" }}{{ $_ := set $flags "workers" $values.worker.count }}{{ end -}}
{{- with $values.metrics }}{{ $_ := set $flags "metrics" . }}{{ end -}}
{{- with $values.catalog.url }}
{{- $_ := set $flags "catalog" . }}
{{- $_ := set $flags "database" (required "catalog.url needs catalog.database" $values.catalog.database) }}
{{- end -}}
{{- with $values.catalog.location }}{{ $_ := set $flags "location" . }}{{ end -}}
{{- mergeOverwrite $flags (deepCopy $values.settings) .settings | toYaml -}}
{{- end }}
