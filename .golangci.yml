version: "2"
run:
  timeout: 30m
linters:
  enable: [errorlint, gocritic, nolintlint, revive, unconvert, unparam, wastedassign]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
      - name: exported
        arguments: [disableStutteringCheck] # patch.PatchResult is a name that users already have
      - name: package-comments
      - name: error-return
      - name: error-strings
      - name: indent-error-flow
      - name: receiver-naming
      - name: redefines-builtin-id
      - name: unreachable-code
      - name: var-naming
  exclusions:
    rules:
    - linters: [errcheck] # a printer is a bytes.Buffer, which cannot fail
      path: internal/cli/
      text: fmt.Fprintf
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
