apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "clickmill.fullname" . | quote }}
  labels: {{- include "clickmill.labels" . | nindent 4 }}
data:
  run.yaml: |
    {{- include "clickmill.config" (dict "root" . "settings" dict) | nindent 4 }}
  {{- if .Values.backfill.enabled }}
  backfill.yaml: |
    {{- include "clickmill.config" (dict "root" . "settings" .Values.backfill.settings) | nindent 4 }}
  {{- end }}
  {{- if eq .Values.executor "kubernetes" }}
  worker-pod.yaml: |
    {{- include "clickmill.pod" (dict "root" . "component" "worker") | nindent 4 }}
  {{- end }}
