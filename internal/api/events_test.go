package api_test

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/watcherd/watcherd/internal/access"
	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/apitest"
)

// listen opens a stream inside a bubble, and returns the function that waits for its end.
func listen(site *apitest.Site, query string, headers ...string) func() *httptest.ResponseRecorder {
	ended := make(chan *httptest.ResponseRecorder, 1)
	go func() { ended <- site.Do("GET", "/api/v1/events"+query, "", headers...) }()
	synctest.Wait()
	return func() *httptest.ResponseRecorder {
		synctest.Wait()
		site.Stop()
		return <-ended
	}
}

// heard returns the finding of each event, and the events' ids.
func heard(response *httptest.ResponseRecorder) (findings string, ids []string) {
	var names []string
	for _, match := range regexp.MustCompile(`id: (\d+)\ndata: .*?"finding":\{"id":"(\w+)".*\n\n`).FindAllStringSubmatch(response.Body.String(), -1) {
		ids, names = append(ids, match[1]), append(names, match[2])
	}
	return strings.Join(names, " "), ids
}

func TestAStreamResumesWhereItWas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := apitest.New(t, access.Guard{})
		site.Commit(apitest.Firing("a", 0))
		end := listen(site, "")
		site.Commit(apitest.Firing("b", 0), apitest.Firing("c", 0))
		// No time passes, so only the bell can have woken the stream.
		first := end()
		got, ids := heard(first)
		if got != "b c" || first.Header().Get("Content-Type") != "text/event-stream" {
			t.Fatalf("got %s", first.Body)
		}
		greeting := strings.Fields(first.Body.String())[1]
		for from, want := range map[string]string{"0": "a b c", greeting: "b c", ids[0]: "c", ids[1]: "", "99999": "a b c"} {
			if got, _ := heard(listen(site, "?after=0", "Last-Event-ID", from)()); got != want {
				t.Errorf("after %s: got %q, want %q", from, got, want)
			}
		}
	})
}

func TestAStreamCatchesUpHearsOtherReplicasAndKeepsAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := apitest.New(t, access.Guard{})
		var backlog []model.Finding
		for i := range 250 {
			backlog = append(backlog, apitest.Firing(fmt.Sprint("f", i), 0))
		}
		site.Commit(backlog...)
		end := listen(site, "?after=0")
		site.CommitElsewhere(apitest.Firing("elsewhere", 0))
		<-time.After(2 * api.KeepAlive)
		response := end()
		if got, _ := heard(response); got != ids(backlog)+" elsewhere" {
			t.Errorf("got %s", got)
		}
		if got := strings.Count(response.Body.String(), ": keep-alive\n\n"); got != 2 {
			t.Errorf("got %d keep-alives", got)
		}
	})
}

func TestStreamsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := apitest.New(t, access.Guard{})
		for range 100 {
			listen(site, "")
		}
		if got := listen(site, "")(); got.Code != 429 || got.Header().Get("Retry-After") == "" {
			t.Errorf("one too many: %d %s", got.Code, got.Body)
		}
		synctest.Wait()
		if got := listen(site, "")(); got.Code != 200 {
			t.Errorf("once the others have ended: %d %s", got.Code, got.Body)
		}
	})
}

func TestAStreamOutlivesTheServersTimeouts(t *testing.T) {
	const timeout = 500 * time.Millisecond
	for _, http2 := range []bool{false, true} {
		t.Run(fmt.Sprint("http2=", http2), func(t *testing.T) {
			t.Parallel()
			site := apitest.New(t, access.Guard{})
			server := httptest.NewUnstartedServer(site)
			server.EnableHTTP2, server.Config.WriteTimeout, server.Config.ReadTimeout = http2, timeout, timeout
			server.Config.ReadHeaderTimeout = time.Minute
			server.StartTLS()
			defer server.Close()
			var response *http.Response
			var err error
			// On a busy machine even the handshake may miss so short a timeout.
			for range 10 {
				if response, err = server.Client().Get(server.URL + "/api/v1/events"); err == nil {
					break
				}
			}
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			<-time.After(2 * timeout)
			site.Commit(apitest.Firing("late", 0))
			for lines := bufio.NewScanner(response.Body); lines.Scan(); {
				if strings.Contains(lines.Text(), `"id":"late"`) {
					return
				}
			}
			t.Error("the stream ended")
		})
	}
}
