version: "2"

run:
  build-tags: [integration]
  allow-parallel-runners: true

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/clickmill/clickmill]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  exclusions:
    presets: [comments, std-error-handling]
  settings:
    errorlint:
      errorf: false # %v hides a cause from errors.Is on purpose
    misspell:
      ignore-rules: [referal] # a column of the classic tables
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point only down the list in docs/architecture.md. Each rule names what some layers must not import.
    depguard:
      rules:
        worker:
          files:
            - "${base-path}/worker/**"
            - "!$test"
          deny:
            - {pkg: github.com/clickmill/clickmill/coordinator, desc: it is a higher layer}
        below-worker:
          files:
            - "${base-path}/jobs/**"
            - "${base-path}/shuffle/**"
            - "${base-path}/internal/report/**"
            - "${base-path}/internal/warehouse/**"
            - "${base-path}/internal/publish/**"
            - "${base-path}/internal/source/**"
            - "${base-path}/internal/logformat/**"
            - "${base-path}/internal/model/**"
            - "${base-path}/internal/settings/**"
            - "${base-path}/internal/store/**"
            - "${base-path}/internal/table/**"
            - "${base-path}/internal/bytesutil/**"
            - "${base-path}/internal/textid/**"
            - "${base-path}/internal/urls/**"
            - "!$test"
          deny:
            - {pkg: github.com/clickmill/clickmill/coordinator, desc: it is a higher layer}
            - {pkg: github.com/clickmill/clickmill/worker, desc: it is a higher layer}
        jobs:
          files:
            - "${base-path}/jobs/**"
            - "!$test"
          deny:
            - {pkg: github.com/clickmill/clickmill/internal/report, desc: jobs do no I/O}
            - {pkg: github.com/clickmill/clickmill/internal/warehouse, desc: jobs do no I/O}
            - {pkg: github.com/clickmill/clickmill/internal/publish, desc: jobs do no I/O}
            - {pkg: github.com/clickmill/clickmill/internal/source, desc: jobs do no I/O}
            - {pkg: github.com/clickmill/clickmill/internal/store, desc: jobs do no I/O}
        below-warehouse:
          files:
            - "${base-path}/shuffle/**"
            - "${base-path}/internal/publish/**"
            - "${base-path}/internal/source/**"
            - "${base-path}/internal/logformat/**"
            - "${base-path}/internal/model/**"
            - "${base-path}/internal/settings/**"
            - "${base-path}/internal/store/**"
            - "${base-path}/internal/table/**"
            - "${base-path}/internal/bytesutil/**"
            - "${base-path}/internal/textid/**"
            - "${base-path}/internal/urls/**"
            - "!$test"
          deny:
            - {pkg: github.com/clickmill/clickmill/internal/warehouse, desc: it is a higher layer}
            - {pkg: github.com/clickmill/clickmill/internal/report, desc: it is a higher layer}
            - {pkg: github.com/clickmill/clickmill/jobs, desc: it is a higher layer}
        foundations:
          files:
            - "${base-path}/internal/model/**"
            - "${base-path}/internal/settings/**"
            - "${base-path}/internal/store/**"
            - "${base-path}/internal/table/**"
            - "${base-path}/internal/bytesutil/**"
            - "${base-path}/internal/textid/**"
            - "${base-path}/internal/urls/**"
            - "!$test"
          deny:
            - {pkg: github.com/clickmill/clickmill/shuffle, desc: it is a higher layer}
            - {pkg: github.com/clickmill/clickmill/internal/publish, desc: it is a higher layer}
            - {pkg: github.com/clickmill/clickmill/internal/source, desc: it is a higher layer}
            - {pkg: github.com/clickmill/clickmill/internal/logformat, desc: it is a higher layer}
