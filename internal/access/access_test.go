package access_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/internal/access"
)

type headers = map[string]string

func request(method, host string, with headers) *http.Request {
	r := httptest.NewRequest(method, "http://"+host+"/", nil)
	for name, value := range with {
		r.Header.Set(name, value)
	}
	return r
}

func status(g access.Guard, r *http.Request) int {
	if _, refusal := g.Check(r); refusal != nil {
		return refusal.Status
	}
	return http.StatusOK
}

func TestWhoGetsThrough(t *testing.T) {
	open := access.Guard{Hosts: []string{"watcherd.example.com"}}
	one, two := access.Guard{Token: "full"}, access.Guard{Token: "full", ReadToken: "read"}
	for name, c := range map[string]struct {
		guard        access.Guard
		method, host string
		with         headers
		want         int
	}{
		"the token":                 {two, "POST", "any.example", headers{"Authorization": "bearer full"}, 200},
		"no token":                  {two, "GET", "localhost", nil, 401},
		"part of the token":         {two, "GET", "localhost", headers{"Authorization": "Bearer ful"}, 401},
		"another scheme":            {two, "GET", "localhost", headers{"Authorization": "Basic full"}, 401},
		"an unset read token":       {one, "GET", "localhost", headers{"Authorization": "Bearer "}, 401},
		"a reader reads":            {two, "GET", "localhost", headers{"Authorization": "Bearer read"}, 200},
		"a reader writes":           {two, "DELETE", "localhost", headers{"Authorization": "Bearer read"}, 403},
		"localhost":                 {open, "POST", "LOCALHOST:8080", nil, 200},
		"an address":                {open, "GET", "[::1]:8080", nil, 200},
		"a listed name":             {open, "GET", "watcherd.example.com:443", nil, 200},
		"a rebound name":            {open, "GET", "other.example:8080", nil, 403},
		"a name like an address":    {open, "GET", "127.0.0.1.other.example", nil, 403},
		"the page's own form":       {open, "POST", "localhost", headers{"Sec-Fetch-Site": "same-origin"}, 200},
		"a link from elsewhere":     {open, "GET", "localhost", headers{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}, 200},
		"a form from elsewhere":     {open, "POST", "localhost", headers{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}, 403},
		"a fetch from another port": {open, "GET", "localhost", headers{"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "no-cors"}, 403},
		"an old browser's form":     {open, "POST", "localhost", headers{"Origin": "http://other.example"}, 403},
	} {
		if got := status(c.guard, request(c.method, c.host, c.with)); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func signIn(t *testing.T, g access.Guard, token string, with headers) *http.Cookie {
	t.Helper()
	response := httptest.NewRecorder()
	if !g.SignIn(response, request("POST", "localhost:8080", with), token) {
		t.Fatalf("%q does not sign in", token)
	}
	cookie, err := http.ParseSetCookie(response.Header().Get("Set-Cookie"))
	if err != nil {
		t.Fatal(err)
	}
	return cookie
}

func TestSessions(t *testing.T) {
	now := time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC)
	g := access.Guard{Token: "full-token", ReadToken: "read-token", Now: func() time.Time { return now }}
	full, read := signIn(t, g, "full-token\n", nil), signIn(t, g, "read-token", headers{"Origin": "https://localhost:8080"})
	if !full.HttpOnly || full.SameSite != http.SameSiteLaxMode || full.Secure || !read.Secure || strings.Contains(full.Value, "full-token") {
		t.Errorf("the cookies are %s and %s", full, read)
	}
	expect := func(what string, g access.Guard, method, value string, want int) {
		t.Helper()
		if got := status(g, request(method, "localhost:8080", headers{"Cookie": full.Name + "=" + value})); got != want {
			t.Errorf("%s: got %d, want %d", what, got, want)
		}
	}
	expect("a writer", g, "POST", full.Value, 200)
	expect("a reader", g, "GET", read.Value, 200)
	expect("a reader who writes", g, "POST", read.Value, 403)
	expect("a later expiry", g, "GET", "9"+full.Value, 401)
	expect("the token as a cookie", g, "GET", "full-token", 401)
	expect("a changed token", access.Guard{Token: "new", Now: g.Now}, "GET", full.Value, 401)
	if status(g, request("GET", "localhost:8080", headers{"Authorization": "Bearer " + full.Value})) != 401 {
		t.Error("a cookie passes for a token")
	}
	now = now.Add(7 * 24 * time.Hour)
	expect("a week later", g, "GET", full.Value, 401)

	for _, wrong := range []string{"", "wrong"} {
		if (access.Guard{Token: "full-token"}).SignIn(httptest.NewRecorder(), request("POST", "localhost", nil), wrong) {
			t.Errorf("%q signs in", wrong)
		}
	}
}

func TestAPipelinesTokenOnlySendsReports(t *testing.T) {
	g := access.Guard{Token: "full", ReportToken: "report", Now: time.Now}
	for route, want := range map[string]int{
		"POST /api/v1/deployments": 200, "GET /api/v1/deployments": 403, "GET /api/v1/findings": 403, "GET /": 403,
		"POST /api/v1/silences": 403, "POST /api/v1/deployments/../silences": 403,
	} {
		method, path, _ := strings.Cut(route, " ")
		r := httptest.NewRequestWithContext(t.Context(), method, path, nil)
		r.Header.Set("Authorization", "Bearer report")
		if got := status(g, r); got != want {
			t.Errorf("%s: got %d, want %d", route, got, want)
		}
	}
	if g.SignIn(httptest.NewRecorder(), request("POST", "localhost", nil), "report") {
		t.Error("it signs in to the page")
	}
}
