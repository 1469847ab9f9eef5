version: "2"

linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - nolintlint
    - unconvert
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      dot-import-whitelist:
        - github.com/braid-gpu/braid/internal/testing/devicetest
  exclusions:
    rules:
      # A deferred Close comes after the Sync or Finish that reports the work's errors.
      - linters: [errcheck]
        source: '^\s*defer [\w.]+\.Close\(\)$'

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
