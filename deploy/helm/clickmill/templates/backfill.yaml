{{- if .Values.backfill.enabled }}
{{- $spec := include "clickmill.job" (dict "root" . "config" "backfill.yaml" "deadline" .Values.backfill.activeDeadlineSeconds) }}
{{- $config := include "clickmill.config" (dict "root" . "settings" .Values.backfill.settings) }}
apiVersion: batch/v1
kind: Job
metadata:
  # A Job can't be changed, so a changed one needs a new name.
  name: {{ include "clickmill.fullname" . }}-backfill-{{ print $spec $config | sha256sum | trunc 8 }}
  labels: {{- include "clickmill.labels" . | nindent 4 }}
spec:
  {{- $spec | nindent 2 }}
{{- end }}
