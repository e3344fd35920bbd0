# The logs: a path, glob or s3:// URL, or a list of them. Required.
input: ""
# The warehouse: an s3:// URL, or a path on a volume that every pod mounts. Required.
output: ""
# Any other flag of `clickmill run`, without its dashes, such as {format: parquet, from: 3d, to: today}.
settings: {}

# The catalog that every run keeps in step. The warehouse remembers it: to stop, use `settings: {catalog: ""}`.
catalog:
  # thrift://HOST:PORT, glue://, or the https:// address of an Iceberg REST catalog.
  url: ""
  database: ""
  # The warehouse as engines see it, such as s3a://lake/clicks. The default is `output`.
  location: ""
  # For a REST catalog: a Secret with CLICKMILL_CATALOG_TOKEN or CLICKMILL_CATALOG_CREDENTIAL. Only the coordinator gets it.
  existingSecret: ""

# A Pushgateway that every run reports to, such as http://pushgateway.monitoring:9091, or a file on a volume.
metrics: ""

# kubernetes runs each phase as a Job of worker pods. local does all the work in the coordinator's pod.
executor: kubernetes

cron:
  enabled: true
  schedule: "17 * * * *"
  timeZone: Etc/UTC
  suspend: false
  # Ends a run that takes longer, or whose pod never starts, so that later runs are not skipped. The next run keeps its finished tasks.
  activeDeadlineSeconds: 14400
  # Forbid skips a run while the last is active. With Allow, it starts, and exits with 3 if the warehouse is still held.
  concurrencyPolicy: Forbid

# One run, at once. It runs again when an upgrade changes its Job or its settings.
backfill:
  enabled: false
  # These take precedence over `settings`, such as {from: "2024-01-01", to: "2024-12-31", workers: 100}.
  settings: {}
  activeDeadlineSeconds: 172800

image:
  repository: clickmill
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

s3:
  # A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Leave it empty for workload identity.
  existingSecret: ""
  region: ""
  # Only for a store other than AWS's.
  endpoint: ""

anonymize:
  # For `settings: {anonymize: true}`: a Secret that holds the key, which every pod gets as CLICKMILL_SECRET.
  existingSecret: ""
  key: CLICKMILL_SECRET

serviceAccount:
  create: true
  # The default is the release's full name.
  name: ""
  # For workload identity, such as {eks.amazonaws.com/role-arn: ROLE}.
  annotations: {}

rbac:
  create: true

coordinator:
  # It needs 1 to 2 KiB more for each source file: for a million, give it 4Gi.
  # With the local executor, give it a worker's resources.
  resources:
    requests: {cpu: 500m, memory: 2Gi, ephemeral-storage: 1Gi}
    limits: {memory: 2Gi}
  nodeSelector: {}
  tolerations: []
  affinity: {}

worker:
  # Pods at once.
  count: 4
  # A worker runs a task for each core of its CPU limit, within half of its memory limit.
  # What exceeds that memory goes to the scratch volume, which ephemeral-storage reserves room for.
  resources:
    requests: {cpu: 2, memory: 2Gi, ephemeral-storage: 10Gi}
    limits: {cpu: 2, memory: 2Gi}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# The rest applies to every pod.

# The volume for what exceeds memory, such as {emptyDir: {sizeLimit: 50Gi}}. The default is an emptyDir.
scratch: {}
env: []
volumes: []
volumeMounts: []
podLabels: {}
podAnnotations: {}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}

securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
