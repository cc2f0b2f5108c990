name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
    - uses: actions/checkout@v5
      with:
        fetch-depth: 0 # the API is compared with that of the released commit
        persist-credentials: false
    - uses: actions/setup-go@v6
      with:
        go-version-file: integration/go.mod
        cache-dependency-path: |
          go.sum
          integration/go.sum
    - run: .ci/run
