package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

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

func TestOnlyAFailureToStartBringsTheOldConfigurationBack(t *testing.T) {
	for failure, want := range map[error][]string{
		errors.New("the store does not open"):       {"old", "new", "old"},
		fmt.Errorf("%w: accept failed", errServing): {"old", "new", "new"},
	} {
		synctest.Test(t, func(t *testing.T) {
			named := func(name string) config.Config {
				return config.Config{Installation: name, Sources: config.Sources{Kubernetes: []config.Kubernetes{{}}}}
			}
			ctx, stop := context.WithTimeout(t.Context(), time.Hour)
			defer stop()
			asked := make(chan os.Signal, 1)
			asked <- syscall.SIGHUP
			reloading := Reloading{Load: func() (config.Config, error) { return named("new"), nil }, Asked: asked}
			var runs []string
			err := supervise(ctx, Options{Config: named("old"), Logger: slog.New(slog.DiscardHandler)}, reloading, func(ctx context.Context, o Options) error {
				if runs = append(runs, o.Config.Installation); len(runs) == 2 {
					return failure
				}
				<-ctx.Done()
				return nil
			})
			if err != nil || !slices.Equal(runs, want) {
				t.Errorf("after %q it ran %q and ended with %v, want %q", failure, runs, err, want)
			}
		})
	}
}

func TestABadCertificateIsAFailureToStartAndABrokenListenerIsNot(t *testing.T) {
	d := &daemon{Options: Options{Logger: slog.New(slog.DiscardHandler)}}
	listener, err := listen(t.Context(), "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	absent := filepath.Join(t.TempDir(), "absent.pem")
	if err := d.serve(t.Context(), listener, http.NotFoundHandler(), &config.TLS{CertFile: absent, KeyFile: absent}); err == nil || errors.Is(err, errServing) {
		t.Errorf("with no certificate: %v", err)
	}
	listener.Close()
	if err := d.serve(t.Context(), listener, http.NotFoundHandler(), nil); !errors.Is(err, errServing) {
		t.Errorf("with a closed listener: %v", err)
	}
}
