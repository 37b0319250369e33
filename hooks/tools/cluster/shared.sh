# shellcheck shell=bash
# What the scripts of this folder share. They run at the top of the repository, through make.
set -euo pipefail

# The quickstart puts this annotation on a namespace before it installs anything there. The value is "all" if the
# namespace and the CRDs that go with it are the quickstart's own, and "server" if it only added davit's server.
mark=davit.dev/quickstart
# shellcheck disable=SC2034
samples=davit-quickstart

kubectl() { command ${KUBECTL:-kubectl} "$@"; }

step() { printf '\n== %s\n' "$*"; }

fail() {
  echo "$*" >&2
  exit 1
}

# find_objects prints the names of the objects that exist. Assign its output, so that an error ends the script.
find_objects() { kubectl get --ignore-not-found -o name "$@"; }

mark_of() { kubectl get namespace "$1" --ignore-not-found -o "jsonpath={.metadata.annotations.${mark//./\\.}}"; }

# confirm names the cluster, lists what is about to happen to it, and asks.
confirm() {
  local answer=
  echo "In the cluster $(kubectl config current-context) ($(kubectl config view --minify -o 'jsonpath={.clusters[0].cluster.server}')), this will:"
  printf '  - %s\n' "$@"
  [[ ${YES:-} != 1 ]] || return 0
  printf 'Go on? [y/N] '
  read -r answer || true
  [[ $answer =~ ^[Yy](es)?$ ]] || fail 'Nothing was changed. YES=1 skips this question.'
}

# davit_namespace prints the namespace in which davit's server runs.
davit_namespace() {
  kubectl get compositecontrollers.metacontroller.k8s.io/davit-buckets -o jsonpath='{.spec.hooks.sync.webhook.service.namespace}'
}
