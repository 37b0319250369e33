package kubetest

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Metacontroller is a run of the binary on PATH. It must be able to reach the
// cluster's Services by name.
type Metacontroller struct{ cmd *exec.Cmd }

// Strategy is the apply strategy under test.
func Strategy() string { return cmp.Or(os.Getenv("APPLY_STRATEGY"), "dynamic-apply") }

// StartMetacontroller starts it. METACONTROLLER_FLAGS adds flags, and its log is
// appended to the file METACONTROLLER_LOG, by default in the temporary folder.
func StartMetacontroller(flags ...string) (*Metacontroller, error) {
	path := cmp.Or(os.Getenv("METACONTROLLER_LOG"), filepath.Join(os.TempDir(), "metacontroller.log"))
	log, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	args := append([]string{
		"--apply-strategy=" + Strategy(), "--client-go-qps=1000", "--client-go-burst=1000", "--workers=16",
		"--discovery-interval=5s", "--metrics-address=0", "--health-probe-bind-address=0",
	}, append(strings.Fields(os.Getenv("METACONTROLLER_FLAGS")), flags...)...)
	cmd := exec.CommandContext(context.Background(), "metacontroller", args...)
	cmd.Stdout, cmd.Stderr = log, log
	return &Metacontroller{cmd}, errors.Join(cmd.Start(), log.Close())
}

// PID is the id of the process.
func (m *Metacontroller) PID() int { return m.cmd.Process.Pid }

// Kill ends the process at once, and waits for that.
func (m *Metacontroller) Kill() {
	_ = m.cmd.Process.Kill() // it may have ended already
	_ = m.cmd.Wait()         // a killed process always reports an error
}
