// Package install is the library that workers and commands use to put a vendor's software into a cluster:
// crds installs CRDs, release applies and prunes manifests, and uninstall takes both away again.
package install
