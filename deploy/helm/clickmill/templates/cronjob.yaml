{{- if .Values.cron.enabled }}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "clickmill.fullname" . | quote }}
  labels: {{- include "clickmill.labels" . | nindent 4 }}
spec:
  schedule: {{ quote .Values.cron.schedule }}
  timeZone: {{ quote .Values.cron.timeZone }}
  suspend: {{ .Values.cron.suspend }}
  concurrencyPolicy: {{ .Values.cron.concurrencyPolicy }}
  jobTemplate:
    metadata:
      labels: {{- include "clickmill.labels" . | nindent 8 }}
    spec:
      {{- include "clickmill.job" (dict "root" . "config" "run.yaml" "deadline" .Values.cron.activeDeadlineSeconds) | nindent 6 }}
{{- end }}
