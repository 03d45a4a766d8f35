version: "2"

run:
  build-tags: [bench, e2e, render]
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - exptostd
    - fatcontext
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - gomoddirectives
    - gosec
    - intrange
    - makezero
    - mirror
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - nolintlint
    - predeclared
    - reassign
    - revive
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        assertions:
          deny:
            - {pkg: github.com/stretchr/testify, desc: compare with cmp.Diff}
            - {pkg: github.com/onsi, desc: write table tests}
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 30
    gosec:
      excludes:
        - G304 # Reading the files that the user names is the product's job.
    nolintlint:
      require-explanation: true
      require-specific: true
    thelper:
      test: {begin: false}
      benchmark: {begin: false}
      tb: {begin: false}
  exclusions:
    presets: [std-error-handling]
    rules:
      # Tests run programs, seed generators and set file modes on purpose.
      - path: (^|/)test/|_test\.go$
        linters: [gosec]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/workspace-defaults/function-workspace-defaults]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
