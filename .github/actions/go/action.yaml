name: Go
description: Installs the newest patch of the Go version in go.mod, whose own number is only the oldest that works.
runs:
  using: composite
  steps:
    - id: minor
      shell: bash
      run: sed -nE 's/^go ([0-9]+\.[0-9]+).*/version=\1.x/p' go.mod >>"$GITHUB_OUTPUT"
    - uses: actions/setup-go@v6
      with:
        go-version: ${{ steps.minor.outputs.version }}
        check-latest: true
