package web_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/watcherd/watcherd/test/binary"
)

// demo is `watcherd demo`, serving on a free port.
type demo struct {
	*exec.Cmd
	url string
}

// startDemo finds the page where a user would: in what the demo prints.
func startDemo(t *testing.T, config string) demo {
	t.Helper()
	path := filepath.Join(t.TempDir(), "watcherd.yaml")
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), binary.Build(t), "demo", "--config", path, "--listen", "127.0.0.1:0")
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if match := regexp.MustCompile(`^Open (https?://\S+)`).FindStringSubmatch(lines.Text()); match != nil {
			return demo{cmd, match[1]}
		}
		t.Log(lines.Text())
	}
	t.Fatal("the demo ended, and printed no address")
	return demo{}
}
