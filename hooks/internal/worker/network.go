package worker

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"

	"github.com/davit-dev/davit/sync/task"
)

// NetworkFailure tells whether err came from the way to a server and not from
// its answer, and then which failure that is.
func NetworkFailure(err error) (task.Failure, bool) {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return task.UntrustedCertificate, true
	}
	_, dial := errors.AsType[*net.OpError](err)
	_, lookup := errors.AsType[*net.DNSError](err)
	slow, ok := errors.AsType[net.Error](err)
	if dial || lookup || ok && slow.Timeout() ||
		errors.Is(err, context.DeadlineExceeded) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return task.Unreachable, true
	}
	return task.Failure{}, false
}
