// Package retry is how workers and commands wait and try again. It is a thin layer over apimachinery's wait.
package retry

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// While repeats call for as long as again says so of its error, at most pauses.Steps times in all.
// It returns the last error of call, also when the context ends.
func While(ctx context.Context, pauses wait.Backoff, again func(error) bool, call func(context.Context) error) error {
	var err error
	tries := 0
	_ = pauses.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		err, tries = call(ctx), tries+1
		return err == nil || tries == pauses.Steps || !again(err), nil
	})
	return err
}

// Until polls done until it holds or fails. It returns false if a look that began after the deadline still found nothing.
func Until(ctx context.Context, deadline time.Time, every time.Duration, done func() (bool, error)) (found bool, err error) {
	err = Forever(ctx, every, func(context.Context) (_ bool, err error) {
		late := !time.Now().Before(deadline)
		found, err = done()
		return found || late, err
	})
	return found && err == nil, err
}

// Forever polls done until it holds or fails, or the context ends. It pauses for the whole of every between two looks.
func Forever(ctx context.Context, every time.Duration, done func(context.Context) (bool, error)) error {
	return wait.Backoff{Duration: every}.DelayFunc().Until(ctx, true, true, done)
}

// Pause waits, unless the context ends first.
func Pause(ctx context.Context, duration time.Duration) error {
	return wait.PollUntilContextCancel(ctx, duration, false, func(context.Context) (bool, error) { return true, nil })
}
