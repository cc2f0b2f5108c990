name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  library:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        go: ["1.24", stable] # the oldest that go.mod allows, and the newest
    steps:
    - uses: actions/checkout@v5
      with:
        persist-credentials: false
    - uses: actions/setup-go@v6
      with:
        go-version: ${{ matrix.go }}
    - run: go test ./...

  # The rest of .ci/run side by side, and the race check that is too slow for it.
  make:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        targets: [lint, test-integration build, race, race-server, matrix]
    steps:
    - uses: actions/checkout@v5
      with:
        fetch-depth: 0 # a server test upgrades from the last released commit
        persist-credentials: false
    - name: Give this job a build cache of its own
      run: echo "${{ matrix.targets }}" >.job
    - uses: actions/setup-go@v6
      with:
        go-version-file: integration/go.mod
        cache-dependency-path: |
          .job
          go.sum
          integration/go.sum
    - run: make ${{ matrix.targets }}
