package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/davit-dev/davit/hooks/internal/manifest"
	"github.com/davit-dev/davit/hooks/internal/testing/argocdtest"
	"github.com/davit-dev/davit/sync/synctest"
)

// cluster is the real server with the stand-ins around it.
type cluster struct {
	bin, dir string
	api      *argocdtest.Server
	kube, s3 *httptest.Server
	hooks    *exec.Cmd
	// lastExit holds the output of the last worker that did not exit with 0.
	lastExit error
	hooksURL string
	// parents are the sample's resources by kind, until they are applied.
	parents map[string]string
}

func startCluster(ctx context.Context, bin string) (*cluster, error) {
	dir, err := os.MkdirTemp("", "davit-demo")
	if err != nil {
		return nil, err
	}
	c := &cluster{bin: bin, dir: dir, api: argocdtest.New(fatal{}), parents: map[string]string{}}
	c.kube, c.s3 = httptest.NewServer(c.api), httptest.NewServer(s3Server())
	if err := c.startHooks(ctx); err != nil {
		c.stop()
		return nil, err
	}
	return c, nil
}

func (c *cluster) kubeconfig() string { return filepath.Join(c.dir, "kubeconfig") }

func s3Server() http.Handler {
	server := gofakes3.New(s3mem.New()).Server()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The library has no bucket tags, and would take these requests for others.
		if r.URL.Query().Has("tagging") {
			w.WriteHeader(http.StatusNotImplemented)
			fmt.Fprint(w, "<Error><Code>NotImplemented</Code></Error>")
			return
		}
		server.ServeHTTP(w, r)
	})
}

// startHooks runs the server, and reads its address from its first log line.
func (c *cluster) startHooks(ctx context.Context) error {
	hooks := exec.CommandContext(ctx, filepath.Join(c.bin, "davit-hooks"), "--listen=127.0.0.1:0", "--crd-mirror=off")
	hooks.Env = []string{}
	log, err := hooks.StderrPipe()
	if err != nil {
		return err
	}
	if err := hooks.Start(); err != nil {
		return err
	}
	c.hooks = hooks
	line, _ := bufio.NewReader(log).ReadBytes('\n') // an incomplete line is reported below
	var listening struct{ Address string }
	if json.Unmarshal(line, &listening) != nil || listening.Address == "" {
		return fmt.Errorf("the server did not start: %s", line)
	}
	c.hooksURL = "http://" + listening.Address
	return nil
}

func (c *cluster) stop() {
	if c.hooks != nil {
		_ = c.hooks.Process.Kill()
		_ = c.hooks.Wait() // it was killed
	}
	c.kube.Close()
	c.s3.Close()
	_ = os.RemoveAll(c.dir)
}

// load admits davit's resources as the CRDs would, and stores all other objects.
func (c *cluster) load(text string) error {
	documents, err := manifest.Read("-", strings.NewReader(text))
	if err != nil {
		return err
	}
	for _, document := range documents {
		if !document.IsDavit() {
			c.api.Add(synctest.Parse(fatal{}, string(document.JSON)))
			continue
		}
		parent, err := manifest.Admit(document)
		if err != nil {
			return err
		}
		c.parents[document.Kind] = string(parent)
	}
	return nil
}

// fatal takes the place of a test for the stand-ins, which report only faults of the demo's own.
type fatal struct{}

func (fatal) Errorf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "demo: "+format+"\n", args...)
}
func (fatal) FailNow() { os.Exit(1) }
