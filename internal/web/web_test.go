package web_test

import (
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/internal/access"
	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/apitest"
)

func page(t *testing.T, site *apitest.Site, path string) string {
	t.Helper()
	response := site.Do("GET", path, "")
	if response.Code != 200 {
		t.Fatalf("%s: %d %s", path, response.Code, response.Body)
	}
	return response.Body.String()
}

// all joins the first group of each match.
func all(pattern, text string) string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return strings.Join(found, ", ")
}

const listed = `id="finding-(\w+)"`

func TestFiltersKeepWholeIncidents(t *testing.T) {
	site := apitest.New(t, access.Guard{})
	root, worst, old := apitest.Firing("api", time.Minute), apitest.Firing("db", time.Hour), apitest.Firing("old", 9*time.Hour)
	worst.Severity, worst.Change.Actor = model.Critical, "flux"
	mild := apitest.Symptom("mild", worst)
	mild.Severity = model.Warning
	site.Commit(root, worst, mild, apitest.Pending(apitest.Firing("cart", 0)), apitest.Resolved(old), apitest.Resolved(apitest.Symptom("over", old)))
	for query, want := range map[string]string{
		"":                                      "db, mild, api, cart",
		"q=mild":                                "db, mild",
		"severity=warning":                      "api, cart",
		"severity=critical&q=mild":              "db, mild",
		"detector=empty-backend-pool":           "db, mild",
		"actor=flux":                            "db, mild",
		"resource=k8s://prod/shop/deployment/a": "api",
		"state=resolved":                        "old, over",
		"state=resolved&severity=critical":      "over",
	} {
		if got := all(listed, page(t, site, "/?"+query)); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
	for path, want := range map[string]int{"/?severity=high": 422, "/?detector=x": 422, "/?state=x": 422, "/?state=resolved&cursor=x": 400, "/findings/x": 404} {
		if got := site.Do("GET", path, "").Code; got != want {
			t.Errorf("%s: got %d, want %d", path, got, want)
		}
	}
}

func TestAStormIsBoundedAndSaysSo(t *testing.T) {
	site, root := apitest.New(t, access.Guard{}), apitest.Firing("root", time.Minute)
	storm := []model.Finding{root}
	for i := range 105 {
		storm = append(storm, apitest.Symptom(fmt.Sprintf("s%03d", i), root), apitest.Firing(fmt.Sprint("f", i), time.Hour),
			apitest.Resolved(apitest.Firing(fmt.Sprint("r", i), time.Hour)))
	}
	site.Commit(storm...)
	open := page(t, site, "/")
	for _, want := range []string{"106 open faults", "102 more symptoms", "more faults than this page shows", "316 findings"} {
		if !strings.Contains(open, want) {
			t.Errorf("the list lacks %q", want)
		}
	}
	if last := page(t, site, "/findings/s104"); !strings.Contains(last, `id="link-s104"`) || !strings.Contains(last, "And 55 more findings") {
		t.Errorf("the chain is %s", all(`id="link-(\w+)"`, last))
	}
	older := all(`href="([^"]+)">Older`, page(t, site, "/?state=resolved"))
	if got := all(listed, page(t, site, older)); strings.Count(got, "r") != 5 {
		t.Errorf("the second page has %s", got)
	}
}

func TestTheTimelineIsInOrderOfTime(t *testing.T) {
	site := apitest.New(t, access.Guard{})
	retried, bare := apitest.Firing("retried", time.Hour), apitest.Pending(apitest.Firing("bare", time.Hour))
	retried.Change.Time, retried.Change.Reported, bare.Change = retried.Since.Add(10*time.Minute), model.Failed, nil
	site.Commit(apitest.Resolved(apitest.Firing("mended", time.Hour)), retried, bare)
	for id, want := range map[string]string{
		"mended":  "Change, 5 s, Fault began, 40 s, Fired, 60 s, Resolved",
		"retried": "Fault began, 40 s, Fired, 9 min, Later change, 50 min, Still firing",
		"bare":    "Fault began, 60 min, Still pending",
	} {
		_, timeline, _ := strings.Cut(page(t, site, "/findings/"+id), `id="timeline"`)
		if got := all(`(?:<strong>|step-way \w+"><span>)([^<]+)`, timeline); got != want {
			t.Errorf("%s: got %q, want %q", id, got, want)
		}
	}
}

func TestTheChartTakesTheShortestPeriodThatHoldsTheDay(t *testing.T) {
	site := apitest.New(t, access.Guard{})
	expect := func(path, want string) {
		t.Helper()
		if got := all(`<strong>(\d+ findings?</strong> in the last [\w ]+)`, page(t, site, path)); strings.Replace(got, "</strong>", "", 1) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect("/", "0 findings in the last 24 hours")
	site.Commit(apitest.Firing("a", 10*time.Minute), apitest.Firing("b", 72*time.Hour))
	expect("/", "1 finding in the last hour")
	site.Commit(apitest.Firing("c", 5*time.Hour))
	expect("/", "2 findings in the last 24 hours")
	expect("/?range=7d", "3 findings in the last 7 days")
}

func TestAnEmptyListIsGoodNewsOnlyIfEverythingIsRead(t *testing.T) {
	site := apitest.New(t, access.Guard{})
	for want, sources := range map[string][]api.SourceHealth{
		"Nothing is being watched": nil,
		"No fault so far":          {{State: api.OK}, {State: api.Failing}},
		"Nothing is firing":        {{State: api.OK}},
	} {
		site.SetHealth(api.Health{Sources: sources})
		if got := all(`<h2>([^<]+)`, page(t, site, "/")); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	site.SetHealth(api.Health{Store: api.PartHealth{State: api.Failing, Error: "the disk is full"}})
	if !strings.Contains(page(t, site, "/"), "nothing new is found or sent: the disk is full") {
		t.Error("the list does not say that the store is failing")
	}
	if err := site.Store.Close(); err != nil {
		t.Fatal(err)
	}
	if got := site.Do("GET", "/", ""); got.Code != 503 {
		t.Errorf("with no store: %d", got.Code)
	}
}

func TestOutsideTextStaysText(t *testing.T) {
	const text = "\"><script>alert(1)</script>\u202e"
	site, f := apitest.New(t, access.Guard{}), apitest.Firing("api", time.Hour)
	f.Summary, f.Fix, f.Cause, f.Tags = text, "kubectl "+text, model.Cause{Code: text, Message: text}, map[string]string{text: text}
	f.Link, f.Change.URL, f.Change.Actor = "javascript:alert(1)", "javascript:alert(1)", text
	site.Commit(f)
	site.SetHealth(api.Health{Sources: []api.SourceHealth{{Scope: text, State: api.Failing, Error: text}}})
	form := url.Values{"matchers": {"resource=*"}, "author": {text}, "reason": {text}, "duration": {"1h"}}
	if got := site.Do("POST", "/silences", form.Encode()); got.Code != 303 {
		t.Fatalf("adding a silence: %d %s", got.Code, got.Body)
	}
	for _, path := range []string{"/", "/findings/api", "/health", "/silences"} {
		response := site.Do("GET", path, "")
		body, policy := response.Body.String(), response.Header().Get("Content-Security-Policy")
		if bad := all(`(<script>|javascript:|\x{202e}|<style|\sstyle=|\son\w+=)`, body); bad != "" || !strings.Contains(body, "&lt;script&gt;") {
			t.Errorf("%s has %q, or lacks the text", path, bad)
		}
		if !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s has the policy %q", path, policy)
		}
	}
}

func TestEveryPageIsGuarded(t *testing.T) {
	site := apitest.New(t, access.Guard{Token: "full", ReadToken: "read"})
	site.Commit(apitest.Firing("api", time.Hour))
	for _, path := range []string{"/", "/findings/api", "/health", "/silences"} {
		if got := site.Do("GET", path, ""); got.Code != 401 || strings.Contains(got.Body.String(), "shop") || all(`name="next" value="([^"]+)`, got.Body.String()) != path {
			t.Errorf("%s: %d %s", path, got.Code, got.Body)
		}
	}
	for path, form := range map[string]string{"/findings/api": "do=acknowledge&author=a", "/silences": "matchers=cluster%3Da&author=a&reason=r&duration=1h"} {
		for token, want := range map[string]int{"": 401, "read": 403, "full": 303} {
			if got := site.Do("POST", path, form, "Authorization", "Bearer "+token); got.Code != want {
				t.Errorf("%s with %q: got %d, want %d", path, token, got.Code, want)
			}
		}
	}
	if got := site.Writes.Load(); got != 2 {
		t.Errorf("the dispatcher was woken %d times", got)
	}
	if got := site.Do("POST", "/sign-in", "token=full", "Sec-Fetch-Site", "cross-site"); got.Code != 403 {
		t.Errorf("signing in from another site: %d", got.Code)
	}
	if got := site.Do("POST", "/silences", "reason="+strings.Repeat("x", 70_000), "Authorization", "Bearer full"); got.Code != 400 {
		t.Errorf("a large form: %d", got.Code)
	}
	if got := apitest.New(t, access.Guard{}).Do("GET", "/", "", "Host", "other.example"); got.Code != 403 {
		t.Errorf("a rebound name: %d", got.Code)
	}
}

func TestSigningInLeadsOnlyToThisSite(t *testing.T) {
	site := apitest.New(t, access.Guard{Token: "full"})
	for next, want := range map[string]string{
		"/?q=a+b": "/?q=a+b", "": "/", "//other.example": "/", `/\other.example`: "/", "/\t/other.example": "/", "https://other.example": "/",
	} {
		if got := site.Do("POST", "/sign-in", url.Values{"token": {"full"}, "next": {next}}.Encode()).Header().Get("Location"); got != want {
			t.Errorf("%q leads to %q", next, got)
		}
	}
	// A wrong token leaves this address in the browser's bar.
	if got := site.Do("GET", "/sign-in", "").Header().Get("Location"); got != "/" {
		t.Errorf("opening /sign-in leads to %q", got)
	}
}
