{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "clickmill.serviceAccount" . | quote }}
  labels: {{- include "clickmill.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
{{- end }}
{{- if and .Values.rbac.create (eq .Values.executor "kubernetes") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ include "clickmill.fullname" . | quote }}
  labels: {{- include "clickmill.labels" . | nindent 4 }}
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, get, delete]
  # To say why a worker failed or can't start.
  - apiGroups: [""]
    resources: [pods, events]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ include "clickmill.fullname" . | quote }}
  labels: {{- include "clickmill.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "clickmill.fullname" . | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ include "clickmill.serviceAccount" . | quote }}
    namespace: {{ quote .Release.Namespace }}
{{- end }}
