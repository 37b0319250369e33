package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/upstream"
)

const (
	imagesFile    = "sync/upstream/images.txt"
	checksumsFile = "sync/upstream/crds.sha256"
)

// mentions are the files, other than generated ones, that name a default version.
var mentions = []string{
	"docs/argocdbootstrap.md",
	"docs/rolloutmanager.md",
	"manifests/argocd/self-managed/kustomization.yaml",
	"manifests/examples/clusterrolloutmanager.yaml",
	"sync/api/v1alpha1/argocdbootstrap.go",
}

var redisImage = regexp.MustCompile(`image: (\S+/redis:\S+)`)

// move is what changes in the repository.
type move struct {
	images, checksums string
	// versions has pairs of an old and a new text.
	versions []string
}

// moveDefaults writes nothing until it has all files.
func moveDefaults(ctx context.Context, root string, releases []release) error {
	var m move
	for _, r := range releases {
		if err := m.add(ctx, r); err != nil {
			return err
		}
	}
	edits := map[string]func(string) string{
		imagesFile:    func(text string) string { return text + m.images },
		checksumsFile: func(text string) string { return text + m.checksums },
	}
	for _, file := range mentions {
		edits[file] = strings.NewReplacer(m.versions...).Replace
	}
	for file, edit := range edits {
		path := filepath.Join(root, file)
		text, err := os.ReadFile(path) //nolint:gosec // A file of the repository.
		if err == nil {
			err = os.WriteFile(path, []byte(edit(string(text))), 0o600) //nolint:gosec // The same.
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *move) add(ctx context.Context, r release) error {
	files, err := r.crdFiles(ctx)
	if err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if upstream.Checksum(path) == "" {
			m.checksums += crds.Digest(files[path]) + "  " + path + "\n"
		}
	}
	m.setImage(r.Program, strings.TrimSuffix(r.Image, upstream.Version(r.Image))+r.tag)
	if r.ID != upstream.ArgoCD.ID {
		return nil
	}
	address := strings.TrimSuffix(r.mirror, "/") + "/" + r.Repository + "/" + r.tag + "/manifests/install.yaml"
	install, err := installcrds.Download(ctx, address, "")
	if err != nil {
		return err
	}
	redis := redisImage.FindSubmatch(install)
	if redis == nil {
		return fmt.Errorf("%s names no image of redis", address)
	}
	m.setImage(upstream.Redis, string(redis[1]))
	return nil
}

func (m *move) setImage(program upstream.Program, image string) {
	fmt.Println(program.Name+":", image)
	if image != program.Image {
		m.images += program.ID + " " + image + "\n"
		m.versions = append(m.versions, program.Image, image, upstream.Version(program.Image), upstream.Version(image))
	}
}
