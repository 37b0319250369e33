// Command upstream moves davit's default versions of Argo CD and Argo Rollouts, and
// copies upstream's CRDs into a folder. Run it at the top of the repository.
//
//	upstream [-mirror URL] [-argocd RELEASE] [-rollouts RELEASE] [-save DIR]
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/upstream"
)

func main() {
	mirror := flag.String("mirror", "", "a `URL` that serves upstream's files in place of "+upstream.Origin)
	argoCD := flag.String("argocd", "", "the `release` of Argo CD; by default davit's")
	rollouts := flag.String("rollouts", "", "the `release` of Argo Rollouts; by default davit's")
	save := flag.String("save", "", "copy the CRDs into this `folder`, and leave the defaults as they are")
	flag.Parse()
	releases := []release{
		{upstream.ArgoCD, cmp.Or(*argoCD, upstream.Version(upstream.ArgoCD.Image)), cmp.Or(*mirror, upstream.Origin)},
		{upstream.Rollouts, cmp.Or(*rollouts, upstream.Version(upstream.Rollouts.Image)), cmp.Or(*mirror, upstream.Origin)},
	}
	var err error
	if *save == "" {
		err = moveDefaults(context.Background(), ".", releases)
	} else {
		err = saveCRDs(context.Background(), *save, releases)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "upstream:", err)
		os.Exit(1)
	}
}

type release struct {
	upstream.Program
	tag, mirror string
}

// crdFiles downloads and checks a release's CRDs as a worker does, and returns them by their paths.
func (r release) crdFiles(ctx context.Context) (map[string][]byte, error) {
	download := crds.DownloadOf(r.Program, r.tag, r.mirror)
	if download.Impossible != "" || upstream.Release(r.tag) != r.tag {
		return nil, fmt.Errorf("%s %s: %s", r.Name, r.tag, cmp.Or(download.Impossible, "write the release as "+upstream.Release(r.tag)))
	}
	files := map[string][]byte{}
	for i, file := range download.Files {
		content, err := installcrds.Download(ctx, file.URL, file.SHA256)
		if err == nil {
			err = installcrds.CheckFile(content, file)
		}
		if err != nil {
			return nil, err
		}
		files[r.Path(r.tag, r.CRDs[i])] = content
	}
	return files, nil
}

//nolint:gosec // The files are public, and a web server must be able to read them.
func saveCRDs(ctx context.Context, dir string, releases []release) error {
	for _, r := range releases {
		files, err := r.crdFiles(ctx)
		if err != nil {
			return err
		}
		for path, content := range files {
			if err := os.MkdirAll(filepath.Join(dir, filepath.Dir(path)), 0o755); err != nil {
				return err
			}
			if err := os.WriteFile(filepath.Join(dir, path), content, 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}
