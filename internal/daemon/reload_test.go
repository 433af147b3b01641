package daemon

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/internal/config"
)

func TestAReloadMayNotLoseAWholePart(t *testing.T) {
	const (
		store        = "store: other.db\n"
		installation = "installation: west\n"
		token        = "api: {token: 0123456789abcdef0123456789abcdef}\n"
		oneSource    = "sources: {kubernetes: [{name: a}]}\n"
		sources      = "sources: {kubernetes: [{name: a}, {name: b}]}\n"
		notify       = "notify: {nats: {url: nats.example.com}}\n"
		whole        = store + installation + token + sources + notify
	)
	load := func(text string) (config.Config, error) {
		path := filepath.Join(t.TempDir(), "watcherd.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return config.Load(path, func(string) (string, bool) { return "", false })
	}
	without := func(part string) string { return strings.Replace(whole, part, "", 1) }
	for _, c := range []struct{ running, next, refusal string }{
		{whole, whole, ""},
		{whole, without(sources) + oneSource, ""},
		{whole, without(store) + "store: third.db\n", ""},
		{notify, notify + installation, ""},
		{sources, oneSource, ""},
		{whole, "", "no source"},
		{whole, "# to be written\n", "no source"},
		{"listen: 127.0.0.1:9000\n", "", "no source"},
		{whole, without(sources), "no source"},
		{whole, without(sources) + "sources:\n  kubernetes:\n", "no source"},
		{whole, without(notify) + "notify:\n", "no destination"},
		{whole, without(store), "the default store"},
		{whole, without(installation), "the default installation"},
		{whole, without(token), "no API token"},
	} {
		running, err := load(c.running)
		if err != nil {
			t.Fatal(err)
		}
		_, err = Reloading{Load: func() (config.Config, error) { return load(c.next) }}.load(running)
		if (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("from %q to %q: got %v, want %q", c.running, c.next, err, c.refusal)
		}
	}
}
