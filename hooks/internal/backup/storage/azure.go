package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/davit-dev/davit/hooks/internal/network"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

type azureStore struct {
	client            *container.Client
	container, prefix string
}

// azureClouds have their own hosts for blobs and for signing in. With no cloud
// named, the latter is AZURE_AUTHORITY_HOST, which Azure Workload Identity sets.
var azureClouds = map[string]struct {
	blobDomain string
	cloud.Configuration
}{
	"":                  {"blob.core.windows.net", cloud.Configuration{}},
	"AzurePublic":       {"blob.core.windows.net", cloud.AzurePublic},
	"AzureChina":        {"blob.core.chinacloudapi.cn", cloud.AzureChina},
	"AzureUSGovernment": {"blob.core.usgovcloudapi.net", cloud.AzureGovernment},
}

func openAzure(at backup.Location, secret Secret) (Store, error) {
	name, err := secret.bucket(at.Bucket, "azure.container.name")
	if err != nil {
		return nil, err
	}
	account := secret.text("azure.storage.account")
	if account == "" && (at.Endpoint == "" || secret.text("azure.storage.key") != "") {
		return nil, task.InvalidInput.Errorf("no storage account is named: set azure.storage.account in the Secret")
	}
	azure, known := azureClouds[at.AzureCloud]
	if !known {
		return nil, task.InvalidInput.Errorf("the Azure cloud is %q; use AzurePublic, AzureChina or AzureUSGovernment", at.AzureCloud)
	}
	address, err := url.JoinPath(cmp.Or(at.Endpoint, "https://"+url.PathEscape(account)+"."+azure.blobDomain), url.PathEscape(name))
	if err != nil {
		return nil, task.InvalidInput.Errorf("the container's address: %w", err)
	}
	transport, err := network.Transport(at.CAFile)
	if err != nil {
		return nil, err
	}
	options := &container.ClientOptions{ClientOptions: azcore.ClientOptions{
		Cloud:     azure.Configuration,
		Transport: &http.Client{Transport: transport},
		Retry:     policy.RetryOptions{MaxRetries: attempts - 1, RetryDelay: 200 * time.Millisecond},
	}}
	client, err := azureClient(address, at, secret, options)
	if err != nil {
		return nil, task.InvalidInput.Errorf("%w", err)
	}
	return &azureStore{client, name, at.Prefix}, nil
}

func azureClient(address string, at backup.Location, secret Secret, options *container.ClientOptions) (*container.Client, error) {
	var identity azcore.TokenCredential
	var err error
	switch {
	case at.WorkloadIdentity:
		// Not the default chain, which would fall back on the identity of the node.
		identity, err = azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{ClientOptions: options.ClientOptions})
	case secret.text("azure.storage.key") != "":
		key, err := container.NewSharedKeyCredential(secret.text("azure.storage.account"), secret.text("azure.storage.key"))
		if err != nil {
			return nil, errors.New("azure.storage.key is not an account key: give it as Azure shows it, in base64")
		}
		return container.NewClientWithSharedKeyCredential(address, key, options)
	default:
		identity, err = servicePrincipal(secret, options.ClientOptions)
	}
	if err != nil {
		return nil, err
	}
	return container.NewClient(address, identity, options)
}

func servicePrincipal(secret Secret, options azcore.ClientOptions) (azcore.TokenCredential, error) {
	tenant, id, pem := secret.text("azure.tenant.id"), secret.text("azure.service.id"), secret["azure.service.cert"]
	if tenant == "" || id == "" || len(pem) == 0 {
		return nil, errors.New("no credentials: give azure.storage.key, or azure.tenant.id, azure.service.id and azure.service.cert, in the Secret, or choose workload identity")
	}
	// The entry may also be a binary PKCS#12 file.
	if text := secret.text("azure.service.cert"); strings.Contains(text, "-----BEGIN ") {
		pem = []byte(text)
	}
	certificates, key, err := azidentity.ParseCertificates(pem, nil)
	if err != nil {
		return nil, fmt.Errorf("azure.service.cert must hold a certificate and its private key: %w", err)
	}
	return azidentity.NewClientCertificateCredential(tenant, id, certificates, key,
		&azidentity.ClientCertificateCredentialOptions{ClientOptions: options})
}

func (s *azureStore) String() string { return "azure://" + s.container + "/" + s.prefix }

func (s *azureStore) Create(ctx context.Context) error {
	_, err := s.client.Create(ctx, nil)
	if bloberror.HasCode(err, bloberror.ContainerAlreadyExists) {
		return nil
	}
	return azureError(err, "creating container "+s.container)
}

func (s *azureStore) List(ctx context.Context, prefix string) ([]File, error) {
	var files []File
	pages := s.client.NewListBlobsHierarchyPager("/", &container.ListBlobsHierarchyOptions{Prefix: new(s.prefix + prefix)})
	for pages.More() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, azureError(err, "listing "+s.String())
		}
		if page.Segment == nil {
			return nil, task.InvalidInput.Errorf("listing %s: the endpoint does not answer as Azure Blob Storage does", s)
		}
		for _, blob := range page.Segment.BlobItems {
			files = append(files, File{strings.TrimPrefix(*blob.Name, s.prefix), *blob.Properties.ContentLength, *blob.Properties.LastModified})
		}
	}
	return files, nil
}

func (s *azureStore) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	doing := "reading " + s.String() + name
	response, err := s.client.NewBlobClient(s.prefix+name).DownloadStream(ctx, nil)
	if err != nil {
		return nil, azureError(err, doing)
	}
	return download{response.Body, doing}, nil
}

func (s *azureStore) Put(ctx context.Context, name string, content io.ReaderAt, size int64) error {
	_, err := s.client.NewBlockBlobClient(s.prefix+name).Upload(ctx, streaming.NopCloser(io.NewSectionReader(content, 0, size)), nil)
	return azureError(err, "writing "+s.String()+name)
}

func (s *azureStore) Delete(ctx context.Context, name string) error {
	_, err := s.client.NewBlobClient(s.prefix+name).Delete(ctx, nil)
	if bloberror.HasCode(err, bloberror.BlobNotFound) {
		return nil
	}
	return azureError(err, "deleting "+s.String()+name)
}

func (s *azureStore) Versioned(ctx context.Context, name string) bool {
	blob, err := s.client.NewBlobClient(s.prefix+name).GetProperties(ctx, nil)
	return err == nil && blob.VersionID != nil
}

func azureError(err error, doing string) error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*azidentity.AuthenticationFailedError](err); ok && refusal.RawResponse != nil {
		return task.InvalidCredentials.Errorf("%s: %w", doing, err)
	}
	answer, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok {
		return network.Error(err, doing)
	}
	// The answer's body repeats the request's signature, so it is left out.
	text := fmt.Sprintf("%s (HTTP %d)", answer.ErrorCode, answer.StatusCode)
	switch bloberror.Code(answer.ErrorCode) {
	case bloberror.ContainerNotFound:
		return fmt.Errorf("%s: %w", doing, ErrNoBucket)
	case bloberror.AuthenticationFailed, bloberror.InvalidAuthenticationInfo:
		return task.InvalidCredentials.Errorf("%s: %s", doing, text)
	case bloberror.InvalidResourceName, bloberror.OutOfRangeInput:
		return task.InvalidInput.Errorf("%s: %s; a container's name has 3 to 63 lower-case letters, digits and hyphens", doing, text)
	default:
		return answerError(answer.StatusCode, doing, text)
	}
}
