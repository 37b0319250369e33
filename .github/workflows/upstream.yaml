name: Upstream releases
on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  # A scheduled run that fails notifies the maintainers.
  compare:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    strategy:
      fail-fast: false
      matrix:
        include:
          - {id: argocd, repository: argoproj/argo-cd, variable: ARGOCD_VERSION}
          - {id: rollouts, repository: argoproj/argo-rollouts, variable: ROLLOUTS_VERSION}
    steps:
      - uses: actions/checkout@v5
      - name: Fail if the default is not the newest stable release
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          ID: ${{ matrix.id }}
          REPOSITORY: ${{ matrix.repository }}
          VARIABLE: ${{ matrix.variable }}
        run: |
          default=$(sed -n "s/^$ID .*://p" sync/upstream/images.txt | tail -1)
          newest=$(gh release list --repo "$REPOSITORY" --exclude-drafts --exclude-pre-releases --json tagName --jq '.[].tagName' |
            grep -E '^v[0-9.]+$' | sort -V | tail -1)
          if [[ $default != "$newest" ]]; then
            echo "::error::$REPOSITORY has released $newest, and the default is $default. Run: make upstream $VARIABLE=$newest"
            exit 1
          fi
