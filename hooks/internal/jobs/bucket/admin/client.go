// Package admin is what S3 has no call for: issuing keys, through MinIO's admin API or the
// IAM API, and MinIO's quotas. It sends the few requests itself, since MinIO's own client is
// under the AGPL. It talks to the storage server, or to AWS's IAM, and to nothing else.
package admin

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/signer"
)

// maxAnswer leaves room for a list of some 100,000 keys.
const maxAnswer = 32 << 20

// Client signs requests with the Bucket's credentials. A server's refusal comes
// back as a minio.ErrorResponse, so that package s3 can name its failure.
type Client struct {
	// Endpoint is scheme, host and port.
	Endpoint string
	// Region is the one to sign for.
	Region      string
	Transport   http.RoundTripper
	Credentials func() (credentials.Value, error)
}

type request struct {
	service, method, path string
	header                map[string]string
	body                  []byte
}

type answer struct {
	status int
	// server is the header of that name.
	server string
	body   []byte
}

func (a answer) ok() bool { return a.status/100 == 2 }

// send follows no redirect, which would take the signed request to another server.
func (c Client) send(ctx context.Context, r request) (answer, error) {
	keys, err := c.Credentials()
	if err != nil {
		return answer{}, err
	}
	unsigned, err := http.NewRequestWithContext(ctx, r.method, c.Endpoint+r.path, bytes.NewReader(r.body))
	if err != nil {
		return answer{}, err
	}
	sum := sha256.Sum256(r.body)
	unsigned.Header.Set("X-Amz-Content-Sha256", hex.EncodeToString(sum[:]))
	for name, value := range r.header {
		unsigned.Header.Set(name, value)
	}
	client := http.Client{Transport: c.Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(signer.SignV4WithServiceType(*unsigned, keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken, c.Region, r.service))
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	return answer{response.StatusCode, response.Header.Get("Server"), body}, err
}

// busy tells an answer that says nothing of the APIs that the server has.
func (a answer) busy() bool {
	return a.status == http.StatusTooManyRequests || a.status >= 500 && a.status != http.StatusNotImplemented
}
