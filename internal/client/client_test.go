package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/internal/access"
	"github.com/watcherd/watcherd/internal/client"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/apitest"
)

func connect(t *testing.T, server, token string) *client.Client {
	t.Helper()
	c, err := client.New(client.Options{Server: server, Token: token})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestFindingsFollowsCursors(t *testing.T) {
	site := apitest.New(t, access.Guard{Token: "secret"})
	var many []model.Finding
	for i := range model.MaxLimit + 5 {
		many = append(many, apitest.Pending(apitest.Firing(fmt.Sprint("f", i), 0)))
	}
	site.Commit(many...)
	c := connect(t, strings.TrimPrefix(site.Serve().URL, "http://")+"/", "secret\n")
	for limit, want := range map[int]int{0: len(many), 3: 3, model.MaxLimit + 2: model.MaxLimit + 2} {
		if got, err := c.Findings(t.Context(), model.Query{Limit: limit}); err != nil || len(got) != want {
			t.Errorf("limit %d: got %d, %v", limit, len(got), err)
		}
	}
}

func TestMatchesAgreesWithTheDaemon(t *testing.T) {
	site, root := apitest.New(t, access.Guard{}), apitest.Firing("api", time.Hour)
	site.Commit(root, apitest.Symptom("checkout", root), apitest.Resolved(apitest.Firing("old", 9*time.Hour)))
	c := connect(t, site.Serve().URL, "")
	every, _ := c.Findings(t.Context(), model.Query{})
	for _, q := range []model.Query{
		{States: []model.State{model.Pending, model.Resolved}}, {Detector: "silent-rollback"}, {Severity: model.Critical}, {Actor: "HELM"},
		{Resource: "K8S://prod/shop/s"}, {Since: time.Now().Add(-2 * time.Hour)}, {Text: "noready"}, {Text: "--previous"},
	} {
		want, err := c.Findings(t.Context(), q)
		got := slices.DeleteFunc(slices.Clone(every), func(f model.Finding) bool { return !client.Matches(q, f) })
		if err != nil || len(want) == 0 || len(want) == len(every) || !slices.EqualFunc(got, want, func(a, b model.Finding) bool { return a.ID == b.ID }) {
			t.Errorf("%+v: %d match, and the daemon lists %d (%v)", q, len(got), len(want), err)
		}
	}
}

func TestWhatIsNotTheDaemonIsUnreachable(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"a page":     func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") },
		"other JSON": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") },
		"a proxy":    func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(502) },
		"a redirect": func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/login" {
				t.Error("the redirect was followed")
			}
			http.Redirect(w, r, "/login", http.StatusFound)
		},
	} {
		server := httptest.NewServer(handler)
		_, err := connect(t, server.URL, "secret").Findings(t.Context(), model.Query{})
		if server.Close(); !errors.Is(err, client.ErrUnreachable) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestWatchMissesAndRepeatsNothingAcrossOutages(t *testing.T) {
	site := apitest.New(t, access.Guard{})
	site.Commit(apitest.Firing("before", 0))
	server := site.Serve()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cutAndCommit := func(name string) {
		server.CloseClientConnections()
		site.Commit(apitest.Firing(name, 0))
	}
	var heard []string
	err := connect(t, server.URL, "").Watch(ctx, client.Watcher{
		Logger:  slog.New(slog.DiscardHandler),
		Started: func() error { cutAndCommit("first"); return nil },
		Transition: func(transition model.Transition) error {
			if heard = append(heard, transition.Finding.ID); len(heard) == 1 {
				cutAndCommit("second")
			} else {
				cancel()
			}
			return nil
		},
	})
	if err != nil || !slices.Equal(heard, []string{"first", "second"}) {
		t.Errorf("heard %v, and then %v", heard, err)
	}
}
