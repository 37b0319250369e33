package crds

import (
	"context"
	"log/slog"
	"time"

	"github.com/davit-dev/davit/sync/crds"
)

// upstreamTimeout is for all files together. A cluster with no way out must not wait long for its stand-ins.
const upstreamTimeout = 30 * time.Second

// Download adds the files of input.Download to the sources: all of them, or none and then it says why.
func Download(ctx context.Context, input *crds.Input, log *slog.Logger) (notDownloaded string) {
	if input.Download == nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, upstreamTimeout)
	defer cancel()
	var sources []crds.Source
	for _, file := range input.Download.Files {
		content, err := download(ctx, file.URL, file.SHA256)
		if err != nil {
			log.Warn("upstream's CRDs are not installed", "error", err)
			return err.Error()
		}
		sources = append(sources, crds.Source{Text: string(content)})
	}
	input.Sources = append(input.Sources, sources...)
	return input.Download.Impossible
}
