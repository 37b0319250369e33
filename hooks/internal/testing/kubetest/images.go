package kubetest

import (
	"cmp"
	"os"
)

// MinIOImage runs the server with the arguments that it is given, and has mc and a shell.
// MinIO has withdrawn its own images, so the default is the build of a community fork.
func MinIOImage() string {
	return cmp.Or(os.Getenv("MINIO_IMAGE"), "docker.io/pgsty/minio:RELEASE.2026-08-04T00-00-00Z")
}

// SeaweedFSImage has weed on its PATH, in version 4.32 or later.
func SeaweedFSImage() string {
	return cmp.Or(os.Getenv("SEAWEEDFS_IMAGE"), "docker.io/chrislusf/seaweedfs:4.44")
}

// BusyboxImage has a shell, httpd and nc.
func BusyboxImage() string {
	return cmp.Or(os.Getenv("BUSYBOX_IMAGE"), "docker.io/library/busybox:1.37")
}

// GitImage has sshd, git, sh and a user git of id 1000. The tests use only those, and not Gitea itself.
func GitImage() string {
	return cmp.Or(os.Getenv("GIT_IMAGE"), "docker.gitea.com/gitea:1.25.5")
}

// ArgoCDOperatorImage must be of the same version as the checkout in ARGOCD_OPERATOR_SOURCE.
func ArgoCDOperatorImage() string {
	return cmp.Or(os.Getenv("ARGOCD_OPERATOR_IMAGE"), "quay.io/argoprojlabs/argocd-operator:v0.18.0")
}

// OperatorImage runs hooks/e2e/testoperator. `make load-test-images` builds it.
func OperatorImage() string {
	return cmp.Or(os.Getenv("TEST_OPERATOR_IMAGE"), "davit-testoperator:dev")
}
