name: End to end
on:
  push:
    branches: [main]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  kind:
    runs-on: ubuntu-latest
    timeout-minutes: 150
    strategy:
      fail-fast: false
      matrix:
        make:
          - quickstart quickstart-clean YES=1
          - e2e STRATEGIES=dynamic-apply TESTFLAGS=-v
          - e2e STRATEGIES=server-side-apply TESTFLAGS=-v
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/go
      - uses: ./.github/actions/test-programs
      - uses: helm/kind-action@v1
      - run: make ${{ matrix.make }}
