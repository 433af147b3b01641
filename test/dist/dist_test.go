// Package dist tests the ways to get watcherd from a clone: go install, make dist and the Dockerfile.
package dist

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/test/binary"
)

const root = "../.."

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(data)
}

func try(t *testing.T, dir, program string, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	// Without cgo, as make builds it, so that the build cache serves.
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0", "MAKEFLAGS=")
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func expectOutput(t *testing.T, want, dir, program string, args ...string) string {
	t.Helper()
	output, err := try(t, dir, program, args...)
	if err != nil || !strings.Contains(output, want) {
		t.Fatalf("%s %s: want success and %q, got %v:\n%s", program, strings.Join(args, " "), want, err, output)
	}
	return output
}

// clone copies the files that a clone would have once the present work is committed.
func clone(t *testing.T) string {
	t.Helper()
	files, err := try(t, root, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		binary.Lacks(t, "a Git checkout")
	}
	dir := t.TempDir()
	for name := range strings.SplitSeq(strings.TrimSuffix(files, "\x00"), "\x00") {
		info, err := os.Stat(filepath.Join(root, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		must(t, err)
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(read(t, root, name)), info.Mode()))
	}
	return dir
}

func expectTheDemo(t *testing.T, program string) {
	t.Helper()
	expectOutput(t, `"detector":"silent-rollback"`, t.TempDir(), program, "demo", "--once", "-o", "json")
}

func TestFromAFreshClone(t *testing.T) {
	dir := clone(t)

	t.Run("go install", func(t *testing.T) {
		bin := t.TempDir()
		t.Setenv("GOBIN", bin)
		expectOutput(t, "", dir, "go", "install", "./cmd/watcherd")
		expectTheDemo(t, filepath.Join(bin, "watcherd"))
	})

	// One platform and no -trimpath: anything else compiles every library again.
	t.Run("make dist", func(t *testing.T) {
		binary.Require(t, "make", "helm", "tar")
		expectOutput(t, "", dir, "make", "dist", "VERSION=v1.2.3-rc.1", "BUILDFLAGS=", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
		dist, name := filepath.Join(dir, "dist"), fmt.Sprintf("watcherd_1.2.3-rc.1_%s_%s", runtime.GOOS, runtime.GOARCH)
		const chart = "watcherd-1.2.3-rc.1.tgz"

		var want []string
		for _, file := range []string{chart, name + ".tar.gz"} {
			want = append(want, fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(read(t, dist, file))), file))
		}
		slices.Sort(want)
		if got := slices.Sorted(strings.Lines(read(t, dist, "SHA256SUMS"))); !slices.Equal(got, want) {
			t.Errorf("SHA256SUMS has %q, want %q", got, want)
		}

		expectOutput(t, "", dist, "tar", "-xzf", name+".tar.gz")
		expectOutput(t, "watcherd 1.2.3-rc.1 ", dist, filepath.Join(dist, name, "watcherd"), "version")
		expectTheDemo(t, filepath.Join(dist, name, "watcherd"))
		expectOutput(t, `image: "watcherd:1.2.3-rc.1"`, dist, "helm", "template", "--kubeconfig", os.DevNull, chart, "--set=image.repository=watcherd")
	})

	t.Run("bad variables", func(t *testing.T) {
		binary.Require(t, "make", "helm")
		for variable, want := range map[string]string{"VERSION=latest": "must be like 1.2.3", "PLATFORMS=linux": "linux is not a platform"} {
			if output, err := try(t, dir, "make", "dist", variable); err == nil || !strings.Contains(output, want) {
				t.Errorf("%s: got %v, want %q:\n%s", variable, err, want, output)
			}
		}
	})
}

// No test builds the image, so this checks what most easily goes stale.
func TestTheDockerfileKeepsUpWithTheCode(t *testing.T) {
	version := regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindStringSubmatch(read(t, root, "go.mod"))[1]
	if !strings.Contains(read(t, root, "Dockerfile"), "FROM golang:"+version+" ") {
		t.Errorf("the Dockerfile does not build with Go %s", version)
	}
	const ownFolders = `{{if and .Module .Module.Main}}{{slice .ImportPath (len .Module.Path)}}{{end}}`
	for path := range strings.FieldsSeq(expectOutput(t, "/cmd/watcherd", root, "go", "list", "-deps", "-f", ownFolders, "./cmd/watcherd")) {
		if top := strings.Split(path, "/")[1]; !strings.Contains(read(t, root, ".dockerignore"), "\n!"+top+"\n") {
			t.Errorf(".dockerignore keeps %s from the builder", path)
		}
	}
}
