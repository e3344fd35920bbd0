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
    # Imports point only down this list. Each rule names what a layer may import of the project.
    depguard:
      rules:
        coordinator:
          files: ["${base-path}/coordinator/**", "!$test"]
          list-mode: lax
          deny: &project [{pkg: github.com/clickmill/clickmill/, desc: imports point only down the layers}]
          allow:
            - github.com/clickmill/clickmill/coordinator
            - github.com/clickmill/clickmill/worker
            - github.com/clickmill/clickmill/shuffle
            - github.com/clickmill/clickmill/jobs
            - github.com/clickmill/clickmill/internal/warehouse
            - github.com/clickmill/clickmill/internal/publish
            - github.com/clickmill/clickmill/internal/source
            - github.com/clickmill/clickmill/internal/logformat
            - github.com/clickmill/clickmill/internal/table
            - github.com/clickmill/clickmill/internal/store
            - github.com/clickmill/clickmill/internal/report
            - github.com/clickmill/clickmill/internal/model
        worker:
          files: ["${base-path}/worker/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/clickmill/clickmill/worker
            - github.com/clickmill/clickmill/shuffle
            - github.com/clickmill/clickmill/jobs
            - github.com/clickmill/clickmill/internal/warehouse
            - github.com/clickmill/clickmill/internal/publish
            - github.com/clickmill/clickmill/internal/source
            - github.com/clickmill/clickmill/internal/logformat
            - github.com/clickmill/clickmill/internal/table
            - github.com/clickmill/clickmill/internal/store
            - github.com/clickmill/clickmill/internal/report
            - github.com/clickmill/clickmill/internal/model
        shuffle:
          files: ["${base-path}/shuffle/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/clickmill/clickmill/shuffle
            - github.com/clickmill/clickmill/internal/store
            - github.com/clickmill/clickmill/internal/model
        jobs:
          files: ["${base-path}/jobs/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/clickmill/clickmill/jobs
            - github.com/clickmill/clickmill/internal/logformat
            - github.com/clickmill/clickmill/internal/table
            - github.com/clickmill/clickmill/internal/model
        warehouse:
          files: ["${base-path}/internal/warehouse/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/clickmill/clickmill/internal/warehouse
            - github.com/clickmill/clickmill/internal/publish
            - github.com/clickmill/clickmill/internal/source
            - github.com/clickmill/clickmill/internal/logformat
            - github.com/clickmill/clickmill/internal/table
            - github.com/clickmill/clickmill/internal/store
            - github.com/clickmill/clickmill/internal/model
        publish:
          files: ["${base-path}/internal/publish/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/clickmill/clickmill/internal/store
            - github.com/clickmill/clickmill/internal/model
        source:
          files: ["${base-path}/internal/source/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/clickmill/clickmill/internal/source
            - github.com/clickmill/clickmill/internal/logformat
            - github.com/clickmill/clickmill/internal/table
            - github.com/clickmill/clickmill/internal/store
            - github.com/clickmill/clickmill/internal/model
        logformat:
          files: ["${base-path}/internal/logformat/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/clickmill/clickmill/internal/logformat
            - github.com/clickmill/clickmill/internal/table
            - github.com/clickmill/clickmill/internal/store
            - github.com/clickmill/clickmill/internal/model
        table:
          files: ["${base-path}/internal/table/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/clickmill/clickmill/internal/table
            - github.com/clickmill/clickmill/internal/model
        store:
          files: ["${base-path}/internal/store/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/clickmill/clickmill/internal/store
            - github.com/clickmill/clickmill/internal/model
        report:
          files: ["${base-path}/internal/report/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/clickmill/clickmill/internal/report
            - github.com/clickmill/clickmill/jobs
            - github.com/clickmill/clickmill/internal/settings
            - github.com/clickmill/clickmill/internal/bytesutil
            - github.com/clickmill/clickmill/internal/urls
            - github.com/clickmill/clickmill/internal/model
        model:
          files: ["${base-path}/internal/model/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/clickmill/clickmill/internal/model
