version: "2"

run:
  tests: true
  allow-serial-runners: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - nilerr
    - nolintlint
    - unconvert
    - unparam
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # ST1005 wants errors without capitals or full stops; ours are sentences for users.
      checks: [all, -ST1005, -QF1001, -QF1008]
  exclusions:
    presets:
      - std-error-handling # Close, Flush, Print and Remove
    rules:
      # A test's builder may take an argument that every caller so far sets alike.
      - path: _test\.go
        linters: [unparam]
        text: always receives

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
