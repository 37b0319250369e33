package status

import (
	"context"
	"errors"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
)

// ErrGone ends a watch whose resources were deleted.
var ErrGone = errors.New("deleted before it was ready")

// Watch calls show with each report that differs from the last, until all resources are ready.
func Watch(ctx context.Context, client *kube.Client, query Query, every time.Duration, show func(Report) error) error {
	var last *Report
	return retry.Forever(ctx, every, func(ctx context.Context) (bool, error) {
		report, err := Collect(ctx, client, query)
		switch {
		case ctx.Err() != nil:
			return false, ctx.Err()
		case last != nil && kube.Passing(err):
		case last != nil && len(last.Resources) > 0 && (apierrors.IsNotFound(err) || err == nil && len(report.Resources) == 0):
			return false, ErrGone
		case err != nil:
			return false, err
		case last == nil || !reflect.DeepEqual(report, *last):
			last = &report
			return report.Ready(), show(report)
		}
		return false, nil
	})
}
