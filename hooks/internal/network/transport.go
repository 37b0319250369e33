// Package network is how workers and commands reach a server: one transport that never
// waits for ever, and the names of the ways in which the network fails.
package network

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/davit-dev/davit/sync/task"
)

// StallTimeout is how long a transfer may make no progress. Only tests change it.
var StallTimeout = time.Minute

var errStalled = fmt.Errorf("the transfer stalled: %w", context.DeadlineExceeded)

// Transport trusts the authorities in caFile, if that is set, beside the system's.
func Transport(caFile string) (http.RoundTripper, error) {
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		// A Service without endpoints may drop packets, so a try must not take long.
		DialContext:         (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		IdleConnTimeout:     time.Minute,
		MaxIdleConnsPerHost: 16,
		// Checksums are those of a file as it is stored.
		DisableCompression: true,
	}
	if caFile == "" {
		return FailOnStall(transport), nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, task.InvalidInput.Errorf("reading caBundle: %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, task.InvalidInput.Errorf("caBundle (%s) holds no PEM certificate; it should begin with -----BEGIN CERTIFICATE-----", caFile)
	}
	transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	return FailOnStall(transport), nil
}

// FailOnStall ends a request whose upload, answer or download makes no progress for StallTimeout.
func FailOnStall(next http.RoundTripper) http.RoundTripper { return stallGuard{next} }

type stallGuard struct{ next http.RoundTripper }

// WrappedRoundTripper lets client-go find the connections below.
func (g stallGuard) WrappedRoundTripper() http.RoundTripper { return g.next }

func (g stallGuard) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	timer := time.AfterFunc(StallTimeout, func() { cancel(errStalled) })
	defer timer.Stop()
	request = request.WithContext(ctx)
	if request.Body != nil && request.Body != http.NoBody {
		request.Body = upload{request.Body, timer}
	}
	response, err := g.next.RoundTrip(request)
	if err != nil {
		defer cancel(nil)
		return nil, stalledOr(ctx, err)
	}
	response.Body = download{response.Body, ctx, cancel}
	return response, nil
}

// upload counts each read as progress: the transport reads on only once it has sent the last piece.
type upload struct {
	io.ReadCloser
	timer *time.Timer
}

func (u upload) Read(p []byte) (int, error) {
	// The timer is stopped for good once the answer has come.
	if u.timer.Stop() {
		u.timer.Reset(StallTimeout)
	}
	return u.ReadCloser.Read(p)
}

// download counts only the time within a read, so a slow reader is no stall.
type download struct {
	body   io.ReadCloser
	ctx    context.Context //nolint:containedctx // lives for one response
	cancel context.CancelCauseFunc
}

func (d download) Read(p []byte) (int, error) {
	timer := time.AfterFunc(StallTimeout, func() { d.cancel(errStalled) })
	defer timer.Stop()
	n, err := d.body.Read(p)
	return n, stalledOr(d.ctx, err)
}

func (d download) Close() error {
	defer d.cancel(nil)
	return d.body.Close()
}

func stalledOr(ctx context.Context, err error) error {
	if err != nil && errors.Is(context.Cause(ctx), errStalled) {
		return errStalled
	}
	return err
}
