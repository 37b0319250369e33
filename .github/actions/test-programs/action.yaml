name: Test programs
description: Installs the programs and files without which tests are skipped. It needs Go.
runs:
  using: composite
  steps:
    - uses: azure/setup-helm@v4
      with:
        version: v4.2.0
    - uses: mamba-org/setup-micromamba@v2
    - shell: bash
      run: |
        tools=$RUNNER_TEMP/tools
        .ci/install-tools "$tools"
        echo "$tools/bin" >>"$GITHUB_PATH"

        version=$(sed -n 's/^argocd .*://p' sync/upstream/images.txt | tail -1)
        curl -fsSL -o "$tools/bin/argocd" "https://github.com/argoproj/argo-cd/releases/download/$version/argocd-linux-amd64"
        chmod +x "$tools/bin/argocd"
        curl -fsSL -o "$tools/argocd.yaml" "https://raw.githubusercontent.com/argoproj/argo-cd/$version/manifests/install.yaml"
        make crd-mirror
        {
          echo "UPSTREAM_CRDS=$PWD/bin/crd-mirror"
          echo "ARGOCD=$tools/bin/argocd"
          echo "ARGOCD_MANIFESTS=$tools/argocd.yaml"
          echo "RECOVERY_MANIFESTS=$tools/argocd.yaml"
        } >>"$GITHUB_ENV"
