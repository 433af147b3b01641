package api_test

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/internal/access"
	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/apitest"
)

// busySite has, newest first: cart (pending), checkout (a symptom), api (its root) and old (resolved).
func busySite(t *testing.T) *apitest.Site {
	site, root := apitest.New(t, access.Guard{}), apitest.Firing("api", time.Hour)
	site.Commit(root, apitest.Symptom("checkout", root), apitest.Pending(apitest.Firing("cart", time.Second)), apitest.Resolved(apitest.Firing("old", 48*time.Hour)))
	return site
}

func decode[T any](t *testing.T, response *httptest.ResponseRecorder, status int) (body T) {
	t.Helper()
	if err := json.Unmarshal(response.Body.Bytes(), &body); err != nil || response.Code != status {
		t.Fatalf("got %d %s, want %d (%v)", response.Code, response.Body, status, err)
	}
	return body
}

func ids(findings []model.Finding) string {
	var all []string
	for _, f := range findings {
		all = append(all, f.ID)
	}
	return strings.Join(all, " ")
}

func TestFilters(t *testing.T) {
	site := busySite(t)
	for query, want := range map[string]string{
		"":                             "cart checkout api old",
		"state=":                       "cart checkout api old",
		"state=firing":                 "checkout api",
		"state=pending,resolved":       "cart old",
		"state=pending&state=resolved": "cart old",
		"detector=empty-backend-pool":  "checkout",
		"severity=critical":            "checkout",
		"resource=K8S://prod/shop/dep": "cart api old",
		"actor=helm&state=firing":      "api",
		"q=NO+MEMBERS":                 "checkout",
		"q=%25":                        "",
		"limit=1":                      "cart",
		"since=" + url.QueryEscape(time.Now().Add(-2*time.Hour).In(time.FixedZone("", 5*3600)).Format(time.RFC3339)): "cart checkout api",
	} {
		page := decode[model.Page](t, site.Do("GET", "/api/v1/findings?"+query, ""), 200)
		if got := ids(page.Items); got != want || page.Items == nil {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

func TestPagingIsStableWhileFindingsChange(t *testing.T) {
	site := busySite(t)
	var seen []model.Finding
	for cursor := ""; ; {
		page := decode[model.Page](t, site.Do("GET", "/api/v1/findings?limit=1&cursor="+cursor, ""), 200)
		if seen, cursor = append(seen, page.Items...), page.NextCursor; cursor == "" {
			break
		}
		site.Commit(apitest.Firing(fmt.Sprint("new", len(seen)), 0), apitest.Resolved(apitest.Firing("api", time.Hour)))
	}
	if got := ids(seen); got != "cart checkout api old" {
		t.Errorf("got %q", got)
	}
}

func TestMistakesAreProblemsThatNameTheCause(t *testing.T) {
	site := busySite(t)
	silence := func(rest string) string { return `{"author":"on-call","reason":"r",` + rest + `}` }
	const shop = `"matchers":{"namespace":"shop"},`
	for _, c := range []struct {
		route, body string
		status      int
		says        string
	}{
		{"GET findings?state=open", "", 422, "query.state"},
		{"GET findings?state=firing&state=open", "", 422, "query.state"},
		{"GET findings?severity=high", "", 422, "query.severity"},
		{"GET findings?severity=critical&severity=warning", "", 422, "query.severity"},
		{"GET findings?detector=rollback", "", 422, "silent-rollback"},
		{"GET findings?detector=*", "", 422, "not a pattern"},
		{"GET findings?sevrity=info", "", 422, "query.sevrity"},
		{"GET findings?since=yesterday", "", 422, "query.since"},
		{"GET findings?limit=1001", "", 422, "query.limit"},
		{"GET findings?q=100%", "", 400, "%25"},
		{"GET findings?cursor=x", "", 400, "cursor"},
		{"GET findings/absent", "", 404, "that id"},
		{"GET changes", "", 422, "query.resource"},
		{"GET events?after=x", "", 422, "Last-Event-ID"},
		{"GET nothing", "", 404, "no such route"},
		{"PUT findings", "", 405, "no such route"},
		{"POST findings/absent/acknowledgement", `{"by":"a"}`, 404, "that id"},
		{"POST findings/cart/acknowledgement", `{"by":"a"}`, 422, "pending"},
		{"POST findings/old/acknowledgement", `{"by":"a"}`, 422, "has ended"},
		{"POST findings/api/acknowledgement", `{"by":" "}`, 422, "needs a name"},
		{"POST silences", `{`, 400, "body"},
		{"POST silences", silence(`"matchers":{},"duration":"1h"`), 422, "needs a matcher"},
		{"POST silences", silence(`"matchers":{"namspace":"a"},"duration":"1h"`), 422, "namspace"},
		{"POST silences", silence(`"matchers":{"detector":"rollback"},"duration":"1h"`), 422, "no detector"},
		{"POST silences", silence(`"matchers":{"incident":"checkout"},"duration":"1h"`), 422, "match incident=incident-api"},
		{"POST silences", silence(`"matchers":{"incident":"cart"},"duration":"1h"`), 422, "match resource=k8s://"},
		{"POST silences", silence(`"matchers":{"cluster":"a"}`), 422, "either expires_at or duration"},
		{"POST silences", silence(shop + `"duration":"-1h"`), 422, "not a duration"},
		{"POST silences", silence(shop + `"duration":"400d"`), 422, "a year at most"},
		{"POST silences", silence(shop + `"expires_at":"1999-01-01T00:00:00Z"`), 422, "in the future"},
		{"POST silences", silence(shop + `"duration":"` + strings.Repeat("1", 70_000) + `"`), 413, "too large"},
		{"DELETE silences/absent", "", 404, "that id"},
		{"POST deployments", `{"tool":"az"}`, 422, "outcome"},
		{"POST deployments", `{"tool":"az","outcome":"failed","started_at":"2026-03-02T10:00:00Z","finished_at":"2026-03-01T10:00:00Z"}`, 422, "before started_at"},
		{"POST deployments", strings.Repeat(" ", 5<<20), 413, "too large"},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		got := site.Do(method, "/api/v1/"+path, c.body)
		if got.Code != c.status || !strings.Contains(got.Body.String(), c.says) || got.Header().Get("Content-Type") != "application/problem+json" {
			t.Errorf("%s %.100s: got %d %.400s, want %d and %q", c.route, c.body, got.Code, got.Body, c.status, c.says)
		}
	}
	if site.Writes.Load() != 0 || len(site.Reports()) != 0 {
		t.Error("a refused request was acted on")
	}
}

func TestAcknowledgingASymptomTakesTheIncidentOn(t *testing.T) {
	site := busySite(t)
	for _, by := range []string{"first", "second"} {
		if got := decode[model.Acknowledgement](t, site.Do("POST", "/api/v1/findings/checkout/acknowledgement", `{"by":"`+by+`"}`), 200); got.By != "first" {
			t.Errorf("%s was told that %q has it", by, got.By)
		}
	}
	root := decode[api.FindingReport](t, site.Do("GET", "/api/v1/findings/api", ""), 200)
	if root.Acknowledgement == nil || ids(root.Causes) != "checkout" || len(root.History) != 1 || site.Writes.Load() == 0 {
		t.Errorf("the root is %+v, after %d wakes", root, site.Writes.Load())
	}
	open := decode[api.List[api.OpenIncident]](t, site.Do("GET", "/api/v1/incidents", ""), 200).Items
	if len(open) != 1 || open[0].Acknowledgement == nil || open[0].OpenSymptoms != 1 {
		t.Errorf("the incidents are %+v", open)
	}
}

func TestAFindingShowsOnlyTheAnswersThatAreItsOwn(t *testing.T) {
	site, first, again := apitest.New(t, access.Guard{}), apitest.Firing("first", time.Hour), apitest.Firing("again", time.Minute)
	first.Severity, again.Severity, again.Incident = model.Warning, model.Warning, first.Incident
	report := func(id string) api.FindingReport {
		return decode[api.FindingReport](t, site.Do("GET", "/api/v1/findings/"+id, ""), 200)
	}
	site.Commit(first)
	site.Do("POST", "/api/v1/findings/first/acknowledgement", `{"by":"ann"}`)
	site.Commit(apitest.Resolved(first))
	site.Commit(again)
	site.Do("POST", "/api/v1/findings/again/acknowledgement", `{"by":"bob"}`)
	site.Do("POST", "/api/v1/silences", `{"matchers":{"incident":"`+first.Incident+`"},"author":"bob","reason":"known","duration":"1h"}`)
	if got := report("again"); got.Acknowledgement == nil || got.Acknowledgement.By != "bob" || got.Silence == nil {
		t.Errorf("the recurrence is %+v", got)
	}
	again.Severity = model.Critical
	site.Commit(again)
	if got := report("again"); got.Acknowledgement != nil || got.Silence != nil || len(got.Acknowledgements) != 1 {
		t.Errorf("once worse, it is %+v", got)
	}
	if got := report("first"); got.Acknowledgement == nil || got.Acknowledgement.By != "ann" || len(got.Acknowledgements) != 1 {
		t.Errorf("the resolved finding is %+v", got)
	}
}

func TestASilenceFromStartToEnd(t *testing.T) {
	site := busySite(t)
	add := func(starts time.Time) model.Silence {
		body, _ := json.Marshal(api.NewSilence{Matchers: model.Matcher{Namespace: "sh*"}, Author: "on-call", Reason: "upgrade", Starts: starts, Duration: "2d"})
		return decode[model.Silence](t, site.Do("POST", "/api/v1/silences", string(body)), 201)
	}
	silenceOfAPI := func() *model.Silence {
		return decode[api.FindingReport](t, site.Do("GET", "/api/v1/findings/api", ""), 200).Silence
	}
	listed := func(query string) int {
		return len(decode[api.List[model.Silence]](t, site.Do("GET", "/api/v1/silences"+query, ""), 200).Items)
	}
	if later := add(time.Now().Add(time.Hour)); later.Expires.Sub(later.Starts) != 48*time.Hour || silenceOfAPI() != nil {
		t.Errorf("a silence that has yet to start is %+v, and the finding has %+v", later, silenceOfAPI())
	}
	now := add(time.Time{})
	if got := silenceOfAPI(); got == nil || got.ID != now.ID {
		t.Errorf("the finding has %+v", got)
	}
	if got := site.Do("DELETE", "/api/v1/silences/"+now.ID, ""); got.Code != 204 || silenceOfAPI() != nil {
		t.Errorf("removing: %d %s", got.Code, got.Body)
	}
	if listed("") != 1 || listed("?expired=true") != 2 || site.Writes.Load() != 3 {
		t.Errorf("%d are listed, %d with the expired, after %d wakes", listed(""), listed("?expired=true"), site.Writes.Load())
	}
}

func TestADeploymentReportIsPassedOn(t *testing.T) {
	site := busySite(t)
	got := site.Do("POST", "/api/v1/deployments", `{"tool":"az","outcome":"succeeded","started_at":"2026-03-02T10:00:00Z","finished_at":"2026-03-02T10:01:00Z"}`)
	if reports := site.Reports(); got.Code != 202 || len(reports) != 1 || reports[0].Tool != "az" {
		t.Errorf("got %d %s, and the reports %+v", got.Code, got.Body, reports)
	}
}

func TestChangesAndRejects(t *testing.T) {
	site := busySite(t)
	change := func(resource string) model.Change {
		return model.Change{Resource: resource, Owner: resource, Operation: "write", Time: time.Now()}
	}
	batch := model.Batch{Changes: []model.Change{change("/a/b"), change("/a/c")}, Rejects: []model.Reject{{Where: "hub/0/7", Reason: "not JSON"}}}
	if err := site.Store.Commit(t.Context(), batch); err != nil {
		t.Fatal(err)
	}
	if got := decode[api.List[model.Change]](t, site.Do("GET", "/api/v1/changes?resource=/A/b", ""), 200).Items; len(got) != 1 || got[0].Resource != "/a/b" {
		t.Errorf("the changes are %+v", got)
	}
	if got := decode[api.List[model.StoredReject]](t, site.Do("GET", "/api/v1/rejects", ""), 200).Items; len(got) != 1 || got[0].Where != "hub/0/7" {
		t.Errorf("the rejects are %+v", got)
	}
}

func TestReadyOnceEachSourceIsListedOrHasFailed(t *testing.T) {
	site := busySite(t)
	for state, want := range map[api.Condition]int{api.Unknown: 503, api.OK: 200, api.Failing: 200} {
		site.SetHealth(api.Health{Sources: []api.SourceHealth{{Scope: "k8s://prod", State: state}}})
		if got := site.Do("GET", "/readyz", ""); got.Code != want {
			t.Errorf("%s: got %d %s", state, got.Code, got.Body)
		}
		if got := decode[api.Health](t, site.Do("GET", "/api/v1/health", ""), 200); got.Sources[0].State != state {
			t.Errorf("%s: the health is %+v", state, got)
		}
	}
}

func TestAFailedStoreIsNoEmptyList(t *testing.T) {
	site := busySite(t)
	if err := site.Store.Close(); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"findings", "findings/api", "incidents", "silences", "events", "rejects", "changes?resource=a"} {
		if got := site.Do("GET", "/api/v1/"+path, ""); got.Code != 503 || strings.Contains(got.Body.String(), "sql") {
			t.Errorf("%s: got %d %s", path, got.Code, got.Body)
		}
	}
}

func TestEveryDocumentedRouteIsGuarded(t *testing.T) {
	site := apitest.New(t, access.Guard{Token: "full", ReadToken: "read"})
	site.Stop()
	type document struct {
		Paths map[string]map[string]json.RawMessage
	}
	paths := decode[document](t, site.Do("GET", "/openapi.json", "", "Authorization", "Bearer read"), 200).Paths
	if len(paths) < 10 {
		t.Errorf("the document has only %d paths", len(paths))
	}
	paths["/openapi.json"] = map[string]json.RawMessage{"get": nil}
	for path, operations := range paths {
		for method := range operations {
			method = strings.ToUpper(method)
			if got := site.Do(method, path, ""); got.Code != 401 || got.Header().Get("WWW-Authenticate") == "" {
				t.Errorf("%s %s with no token: %d", method, path, got.Code)
			}
			if got := site.Do(method, path, "", "Authorization", "Bearer read").Code; (got == 403) != (method != "GET") || got == 401 {
				t.Errorf("%s %s by a reader: %d", method, path, got)
			}
		}
	}
	for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
		if got := site.Do("GET", path, ""); got.Code != 200 {
			t.Errorf("%s: %d", path, got.Code)
		}
	}
}
