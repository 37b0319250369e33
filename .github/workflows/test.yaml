name: Test
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  make:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        target: [test, test-race, verify, lint, demo]
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/go
      - if: matrix.target == 'test'
        uses: ./.github/actions/test-programs
      - run: make ${{ matrix.target }}
  kind:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        target: [test-cluster, smoke]
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/go
      - uses: ./.github/actions/test-programs
      - uses: helm/kind-action@v1
      - run: make ${{ matrix.target }} TESTFLAGS=-v
