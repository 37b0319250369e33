//go:build cluster || e2e

package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/davit-dev/davit/hooks/internal/cli"
)

const installChart = "../../manifests/chart"

func installHelm(stdin string, args ...string) (string, error) {
	cmd := exec.CommandContext(context.Background(), "helm", args...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("helm %s: %w: %s", strings.Join(args, " "), err, stderr.String())
	}
	return string(out), err
}

func installDavit(stdin string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	if cli.Run(context.Background(), args, strings.NewReader(stdin), &stdout, &stderr) != 0 {
		return stdout.String(), errors.New(stderr.String())
	}
	return stdout.String(), nil
}
