package storage

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"

	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

// attempts bounds an SDK's own retries. Longer outages are the Job's to retry,
// since that shows in status.
const attempts = 4

// answerError gives a server's refusal the meaning that its HTTP status has
// with every vendor.
func answerError(status int, doing, answer string) error {
	failure := task.WorkerFailed
	switch {
	case status == http.StatusNotFound:
		return fmt.Errorf("%s: %w", doing, fs.ErrNotExist)
	case status == http.StatusUnauthorized:
		failure = task.InvalidCredentials
	case status == http.StatusForbidden:
		failure = task.AccessDenied
	case status == http.StatusInsufficientStorage:
		failure = backup.StorageFull
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		failure = task.Unreachable
	}
	return failure.Errorf("%s: %s", doing, answer)
}

// download keeps a broken connection from reading as a file that ends early,
// which would look like a damaged backup.
type download struct {
	io.ReadCloser
	doing string
}

func (d download) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = task.Unreachable.Errorf("%s: %s", d.doing, err.Error())
	}
	return n, err
}
