package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/watcherd/watcherd/internal/access"
	"github.com/watcherd/watcherd/test/apitest"
)

// TestClientScripts gives each script its own daemon's routes, and the address of one that hangs up.
func TestClientScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/clients", RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
		site, root := apitest.New(t, access.Guard{Token: "full", ReadToken: "read"}), apitest.Firing("api", 30*time.Minute)
		site.Commit(root, apitest.Symptom("checkout", root), apitest.Pending(apitest.Firing("cart", 0)),
			apitest.Resolved(apitest.Firing("recent", 3*time.Hour)), apitest.Resolved(apitest.Firing("old", 72*time.Hour)))
		env.Setenv("WATCHERD_SERVER", site.Serve().URL)
		env.Setenv("WATCHERD_TOKEN", "full")
		dead := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
		env.Defer(dead.Close)
		env.Setenv("DEAD", dead.URL)
		return nil
	}})
}

func TestWatchListsAndThenFollowsWithTheSameFilters(t *testing.T) {
	t.Setenv("WATCHERD_CA_FILE", "")
	site, root := apitest.New(t, access.Guard{}), apitest.Firing("api", time.Hour)
	site.Commit(root)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	output, printed := io.Pipe()
	cmd := rootCommand()
	cmd.SetArgs([]string{"findings", "--watch", "--severity", "warning", "-o", "json", "--server", site.Serve().URL})
	cmd.SetOut(printed)
	go func() { printed.CloseWithError(cmd.ExecuteContext(ctx)) }()

	lines := bufio.NewScanner(output)
	expect := func(state string) {
		t.Helper()
		if !lines.Scan() || !strings.HasPrefix(lines.Text(), `{"id":"api"`) || !strings.Contains(lines.Text(), `"state":"`+state) {
			t.Fatalf("got %q, %v; want api, %s", lines.Text(), lines.Err(), state)
		}
	}
	expect("firing")
	site.Commit(apitest.Symptom("critical", root), apitest.Resolved(root))
	expect("resolved")
	if cancel(); lines.Scan() || lines.Err() != nil {
		t.Errorf("the watch ended with %q, %v", lines.Text(), lines.Err())
	}
}
