// Command dist builds the files of a release: an archive for each platform, the
// chart, install.yaml, the other manifests, and their checksums. It needs only Go,
// and runs at the top of the repository.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// release writes files into one folder, and keeps their checksums.
type release struct {
	version, image, out string
	checksums           []byte
}

func main() {
	var r release
	flag.StringVar(&r.version, "version", "dev", "the release's `version`, such as v1.2.3")
	flag.StringVar(&r.image, "image", "davit:dev", "the `image` that the chart and install.yaml run")
	flag.StringVar(&r.out, "out", "dist", "the `folder` to write to")
	platforms := flag.String("platforms", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64", "comma-separated os/arch `pairs`")
	flag.Parse()
	if err := r.build(strings.FieldsFunc(*platforms, func(r rune) bool { return r == ',' })); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func (r *release) build(platforms []string) error {
	switch {
	case !regexp.MustCompile(`^\w[-+.\w]*$`).MatchString(r.version):
		return fmt.Errorf("--version is %q: write it as v1.2.3", r.version)
	case !regexp.MustCompile(`^\w[-.:/\w]*(:\w[-.\w]*|@sha\d+:[a-f0-9]+)$`).MatchString(r.image):
		return fmt.Errorf("--image is %q: it needs a tag or a digest, as registry.example.com/davit:v1.2.3", r.image)
	}
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return err
	}
	if err := errors.Join(r.installYAML(), r.chart(), r.manifests()); err != nil {
		return err
	}
	for _, platform := range platforms {
		if err := r.binaries(platform); err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
	}
	return r.write("checksums.txt", r.checksums)
}

func (r *release) write(name string, data []byte) error {
	r.checksums = fmt.Appendf(r.checksums, "%x  %s\n", sha256.Sum256(data), name)
	fmt.Println(filepath.Join(r.out, name))
	return os.WriteFile(filepath.Join(r.out, name), data, 0o644)
}

func (r *release) binaries(platform string) error {
	system, arch, ok := strings.Cut(platform, "/")
	if !ok {
		return errors.New("write a platform as linux/amd64")
	}
	dir, err := os.MkdirTemp("", "davit-dist")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	build := exec.Command("go", "build", "-trimpath", "-o", dir,
		"-ldflags", "-s -w -X github.com/davit-dev/davit/hooks/internal/version.release="+r.version, "./hooks/cmd/davit")
	if system == "linux" {
		build.Args = append(build.Args, "./hooks/cmd/davit-hooks")
	}
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch), os.Stderr
	if err := build.Run(); err != nil {
		return fmt.Errorf("go build: %w", err)
	}
	entries, err := readTree(dir, "", 0o755)
	if err != nil {
		return err
	}
	license, err := os.ReadFile("LICENSE")
	if err != nil {
		return err
	}
	entries = append(entries, entry{name: "LICENSE", mode: 0o644, data: license})

	name := fmt.Sprintf("davit_%s_%s_%s", r.version, system, arch)
	if system == "windows" {
		return r.archive(name+".zip", writeZip, entries)
	}
	// By these names kubectl finds a plugin and its completions.
	for _, link := range []string{"kubectl-davit", "kubectl_complete-davit"} {
		entries = append(entries, entry{name: link, mode: 0o755, link: "davit"})
	}
	return r.archive(name+".tar.gz", writeTar, entries)
}
