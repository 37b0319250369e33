// Command demo starts the real server on loopback and plays Metacontroller's part
// for each example: it POSTs the parent, and then the children that were answered.
//
//	demo SERVER-BINARY EXAMPLES-DIR
package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"time"

	"github.com/davit-dev/davit/hooks/internal/manifest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/catalog"
	"github.com/davit-dev/davit/sync/synctest"
)

// maxSyncs is more than any kind's stages need.
const maxSyncs = 12

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: demo SERVER-BINARY EXAMPLES-DIR")
		os.Exit(2)
	}
	if err := demo(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func demo(binary, examples string) error {
	documents, err := manifest.Read(examples, nil)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	server := exec.CommandContext(ctx, binary, "--listen=127.0.0.1:0")
	url, err := start(server)
	if err != nil {
		return err
	}
	defer func() {
		stop()
		_ = server.Wait() // it was killed
	}()

	fmt.Printf("davit-hooks listens on %s. There is no cluster: between syncs, the demo\nmarks Jobs complete and workloads ready.\n", url)
	for _, document := range documents {
		if document.APIVersion != v1alpha1.APIVersion {
			continue
		}
		parent, err := manifest.AdmitIn(document, "default")
		if err != nil {
			return err
		}
		if err := play(ctx, url, synctest.New(panicker{}, catalog.Find(document.Kind), string(parent))); err != nil {
			return err
		}
	}
	fmt.Println("\nFor the children in full: go run ./hooks/cmd/davit render -f", examples)
	return nil
}

// start runs the server, and reads its address from its first log line.
func start(server *exec.Cmd) (string, error) {
	log, err := server.StderrPipe()
	if err != nil {
		return "", err
	}
	if err := server.Start(); err != nil {
		return "", err
	}
	line, _ := bufio.NewReader(log).ReadBytes('\n') // an incomplete line is reported below
	var listening struct{ Address string }
	if json.Unmarshal(line, &listening) != nil || listening.Address == "" {
		return "", fmt.Errorf("the server did not start: %s", line)
	}
	return "http://" + listening.Address, nil
}

func play(ctx context.Context, url string, w *synctest.World) error {
	route := catalog.Route(w.Controller, "sync")
	fmt.Printf("\n%s %s  (POST %s)\n", w.Parent.GetKind(), w.Parent.GetName(), route)
	shown, last := map[string]bool{}, ""
	for sync := 1; sync <= maxSyncs; sync++ {
		w.Now = time.Now()
		answer, err := post(ctx, url+route, w.Request())
		if err != nil {
			return err
		}
		lines := fmt.Sprintf("Ready=%s %s: %s\n", answer.Condition(v1alpha1.ConditionReady).Status, answer.Reason(), answer.Message())
		for _, child := range answer.Children {
			if key := synctest.Key(child); !shown[key] {
				shown[key] = true
				lines += fmt.Sprintf("          + %s %s\n", child.GetKind(), child.GetName())
			}
		}
		if lines == last {
			break
		}
		fmt.Printf("  sync %d  %s", sync, lines)
		last = lines

		w.Observe(answer)
		w.RollOut()
		for _, job := range synctest.OfKind(w.Children, "Job") {
			if job.Object["status"] == nil {
				w.Finish(job, 0)
			}
		}
	}
	return nil
}

func post(ctx context.Context, url string, body []byte) (synctest.Answer, error) {
	var answer synctest.Answer
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return answer, err
	}
	text, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil {
		return answer, err
	}
	if response.StatusCode != http.StatusOK {
		return answer, fmt.Errorf("%s: %s: %s", url, response.Status, text)
	}
	return answer, json.Unmarshal(text, &answer)
}

// panicker stands in for a test, where synctest finds a fault of the demo's own.
type panicker struct{}

func (panicker) Errorf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
func (panicker) FailNow()                          { panic("demo failed") }
