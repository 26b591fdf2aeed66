version: "2"

run:
  tests: true
  build-tags: [full, release]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable: [copyloopvar, errorlint, intrange, misspell, nolintlint, revive, thelper, unconvert, unparam]
  settings:
    staticcheck:
      checks: [all]
    nolintlint:
      require-explanation: true
      require-specific: true
