package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/task"
)

// reportTimeout fits into the grace period of a pod that is being stopped.
const reportTimeout = 10 * time.Second

// Report applies change to what the parent's workers have reported so far. A worker
// whose result sync depends on must return the error.
func (r Run[R]) Report(ctx context.Context, change func(*R)) error {
	return r.rewrite(ctx, func(stored []byte) ([]byte, error) {
		var own R
		var shared task.SharedReport
		_, _ = json.Unmarshal(stored, &own), json.Unmarshal(stored, &shared) // a damaged report starts afresh
		change(&own)
		return merge(own, shared)
	})
}

// TryReport is Report for a run that has done its work whether or not status can show that.
func (r Run[R]) TryReport(ctx context.Context, change func(*R)) {
	if err := r.Report(ctx, change); err != nil {
		r.Log.Warn("status will not show this run's result", "error", err)
	}
}

// reportEnd writes the shared part of the report.
func (r Run[R]) reportEnd(ctx context.Context, failure error, rightsEnd bool) {
	var news task.SharedReport
	if rightsEnd {
		news.RightsEnded = r.Job
	}
	if failure != nil {
		words := failure.Error()
		if len(words) > task.MaxWords {
			words = strings.ToValidUTF8(words[:task.MaxWords], "") + "…"
		}
		news.LastFailure = &v1alpha1.RunFailure{Time: metav1.Now(), Job: r.Job, Reason: task.FailureOf(failure).Reason, Message: words}
	}
	err := r.rewrite(ctx, func(stored []byte) ([]byte, error) {
		var others map[string]json.RawMessage
		_ = json.Unmarshal(stored, &others) // a damaged report starts afresh
		return merge(others, news)
	})
	if err != nil {
		r.Log.Warn("status will not show how this run ended", "error", err)
	}
}

// rewrite writes the report if edit changes it. It never creates the ConfigMap: that is a child of the parent.
func (r Run[R]) rewrite(ctx context.Context, edit func(stored []byte) ([]byte, error)) error {
	if r.report == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reportTimeout)
	defer cancel()
	configMaps := kube.Of(r.Client, composite.ConfigMaps, r.Client.Namespace)
	again := func(err error) bool { return kube.Raced(err) || kube.Passing(err) }
	err := retry.While(ctx, kube.Contention, again, func(ctx context.Context) error {
		live, err := kube.Find[corev1.ConfigMap](ctx, configMaps, r.report)
		if live == nil {
			return cmp.Or(err, errors.New("it does not exist"))
		}
		stored := live.Data[task.ReportKey]
		text, err := edit([]byte(stored))
		if err != nil || string(text) == cmp.Or(stored, "{}") {
			return err
		}
		patch, err := json.Marshal(corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{ResourceVersion: live.ResourceVersion},
			Data:       map[string]string{task.ReportKey: string(text)},
		})
		if err == nil {
			_, err = configMaps.Patch(ctx, r.report, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: kube.FieldManager})
		}
		return err
	})
	return ownError(err, "writing the report to ConfigMap "+r.Client.Namespace+"/"+r.report)
}

// ownError is kube.Error for the requests that the frame makes.
func ownError(err error, doing string) error {
	err = kube.Error(err, doing)
	if task.FailureOf(err) == task.Unreachable {
		// The worker cannot say so in words, and Unreachable would send the user to the storage server.
		return task.APIServerUnreachable.Errorf("%w", err)
	}
	return err
}

// merge returns one JSON object with the fields of all parts. Later parts win.
func merge(parts ...any) ([]byte, error) {
	fields := map[string]json.RawMessage{}
	for _, part := range parts {
		text, err := json.Marshal(part)
		if err == nil {
			err = json.Unmarshal(text, &fields)
		}
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(fields)
}
