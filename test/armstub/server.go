// Package armstub is a strict stand-in for Azure Resource Manager, its activity
// log, Resource Graph and the Entra token endpoint, on a loopback TLS port.
//
// It serves what a test has put in it. It refuses what Azure would: a missing
// or foreign token, an unknown api-version, a malformed filter. It fails the
// test on what a read-only client must never do: a write, or a request sent
// before a Retry-After has passed. Its bodies are synthetic.
package armstub

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Subscription is the one that the builders use, and the rest is the only identity that can sign in.
const (
	Subscription = "00000000-0000-4000-8000-000000000001"
	TenantID     = "00000000-0000-4000-8000-0000000000aa"
	ClientID     = "00000000-0000-4000-8000-0000000000bb"
	ClientSecret = "stand-in-client-secret"
)

// Server is a running stand-in. It is safe for concurrent use.
type Server struct {
	// URL is both the ARM endpoint and the authority host. CAFile holds its certificate.
	URL, CAFile string

	t testing.TB

	mu        sync.Mutex
	resources map[string]json.RawMessage
	// listings holds the sorted keys that each listing has ever had.
	listings   map[string][]string
	unlisted   map[string]bool
	activities []Activity
	// answers holds what each POST for probe results gives, and polls what each place to poll does.
	answers, polls map[string]json.RawMessage
	faults         []*Fault
	// audiences holds what each token that was issued is for.
	audiences map[string]string
	// requests counts them by path.
	requests map[string]int
	pageSize int
	// throttled is by subscription, or by that and a provider.
	throttled map[string]pause
	// entries holds each resource's line in the listing of all, and states each subscription's state.
	entries map[string]entry
	states  map[string]string
	exports map[string][]json.RawMessage
	history []Change
	// counted holds when each request came, by the limit and the scope that it counts against.
	counted map[meter][]time.Time
	limits  []Limit
	// quotaLeft is how many queries Resource Graph takes until quotaResets.
	quotaLeft   int
	quotaResets time.Time
}

type pause struct{ from, until time.Time }

// Start starts a server, which stops when the test ends. Its pages hold two
// items, so that every test pages.
func Start(t testing.TB) *Server {
	t.Helper()
	s := &Server{
		t: t, CAFile: filepath.Join(t.TempDir(), "ca.pem"), pageSize: 2,
		resources: map[string]json.RawMessage{}, listings: map[string][]string{},
		answers: map[string]json.RawMessage{}, polls: map[string]json.RawMessage{},
		unlisted: map[string]bool{}, audiences: map[string]string{}, throttled: map[string]pause{},
		entries: map[string]entry{}, states: map[string]string{}, counted: map[meter][]time.Time{},
		exports: map[string][]json.RawMessage{}, requests: map[string]int{},
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // A client that stops cuts handshakes short.
	s.URL = "https://" + server.Listener.Addr().String()
	server.StartTLS()
	t.Cleanup(server.Close)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := os.WriteFile(s.CAFile, certificate, 0o600); err != nil {
		t.Fatal(err)
	}
	return s
}

// Put adds or replaces resources, all at one moment.
func (s *Server) Put(resources ...Resource) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range resources {
		key := strings.ToLower(r.ID())
		s.resources[key] = r.JSON()
		s.addTo(listedAt(key), key)
		s.track(r, key)
	}
}

func (s *Server) addTo(listing, key string) {
	if i, known := slices.BinarySearch(s.listings[listing], key); !known {
		s.listings[listing] = slices.Insert(s.listings[listing], i, key)
	}
}

// Delete removes a resource or a resource group, and all below it.
func (s *Server) Delete(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id = strings.ToLower(id)
	maps.DeleteFunc(s.resources, func(key string, _ json.RawMessage) bool { return key == id || strings.HasPrefix(key, id+"/") })
}

// Unlist makes listings leave a resource out, as they do when they lag, until the returned function is called.
func (s *Server) Unlist(id string) (relist func()) {
	set := func(hidden bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.unlisted[strings.ToLower(id)] = hidden
	}
	set(true)
	return func() { set(false) }
}

// SetPageSize sets how many items a page holds.
func (s *Server) SetPageSize(items int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pageSize = items
}

// Requests counts the requests so far whose path ends with suffix, in any case. Each page is one.
func (s *Server) Requests(suffix string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	count, suffix := 0, strings.ToLower(suffix)
	for path, n := range s.requests {
		if strings.HasSuffix(path, suffix) {
			count += n
		}
	}
	return count
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	path := strings.ToLower(r.URL.Path)
	s.requests[path]++
	rest, isARM := strings.CutPrefix(path, "/subscriptions/")
	if path == graphPath {
		s.serveGraph(w, r)
		return
	}
	if !isARM {
		if !s.injectFault(w, path, "") {
			s.serveLogin(w, r)
		}
		return
	}
	subscription, _, _ := strings.Cut(rest, "/")
	token, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	version := r.URL.Query().Get("api-version")
	switch {
	case r.Method != http.MethodGet && s.answers[path] == nil:
		s.t.Errorf("armstub: a client that only reads sent %s %s", r.Method, path)
		writeError(w, path, http.StatusForbidden, "AuthorizationFailed", "The client may only read.")
	case s.audiences[token] != s.URL:
		writeError(w, path, http.StatusUnauthorized, "InvalidAuthenticationToken", "The access token is missing or is for another audience.")
	case s.stillThrottled(w, path, subscription), s.injectFault(w, path, subscription), s.overLimit(w, path, subscription):
	case version == "":
		writeError(w, path, http.StatusBadRequest, "MissingApiVersionParameter", "The api-version query parameter is required.")
	case !hasVersion(path, version) && strings.Count(path, "/") == 5:
		writeError(w, path, http.StatusNotFound, "InvalidResourceType", "The type has no api-version "+version+".")
	case !hasVersion(path, version):
		writeError(w, path, http.StatusBadRequest, "NoRegisteredProviderFound", "The type has no api-version "+version+".")
	case s.serveHealth(w, r, path, subscription):
	case strings.HasSuffix(path, activityPath):
		s.serveActivity(w, r, subscription)
	case s.serveSubscription(w, r, path, subscription):
	default:
		s.serveResources(w, r, path)
	}
}

// hasVersion accepts any date for a type that apiVersions does not know, but for [UnreleasedVersion].
func hasVersion(path, version string) bool {
	if known := apiVersions(path); known != nil {
		return slices.Contains(known, version)
	}
	_, err := time.Parse(time.DateOnly, strings.TrimSuffix(version, "-preview"))
	return err == nil && version != UnreleasedVersion
}

func apiVersions(path string) []string {
	for part, versions := range map[string][]string{
		"/microsoft.app/containerapps":                {"2024-03-01", "2025-01-01"},
		"/microsoft.network/loadbalancers":            {"2023-04-01", "2025-03-01"},
		"/microsoft.network/applicationgateways":      {"2023-04-01", "2025-03-01"},
		"/microsoft.network/privateendpoints":         {"2023-04-01", "2025-03-01"},
		"/microsoft.network/privatednszones":          {"2024-06-01"},
		"/microsoft.network/trafficmanagerprofiles":   {"2022-04-01"},
		"/microsoft.cdn/profiles":                     {"2024-02-01"},
		"/microsoft.containerservice/managedclusters": {"2025-08-01"},
		activityPath: {"2015-04-01"},
	} {
		if strings.Contains(path, part) {
			return versions
		}
	}
	return nil
}

func (s *Server) serveResources(w http.ResponseWriter, r *http.Request, path string) {
	segments := strings.Split(strings.Trim(path, "/"), "/")
	if body, ok := s.resources[path]; ok {
		writeJSON(w, statusOf(path, body), body)
		return
	}
	if len(segments)%2 == 0 {
		if len(segments) == 4 {
			writeError(w, path, http.StatusNotFound, "ResourceGroupNotFound", "There is no such resource group.")
		} else {
			writeError(w, path, http.StatusNotFound, "ResourceNotFound", "There is no such resource.")
		}
		return
	}
	// A site's "config/NAME" holds listings without being a resource.
	parent, _, _ := strings.Cut(path[:strings.LastIndexByte(path, '/')], "/config/")
	if len(segments) > 8 && s.resources[parent] == nil {
		writeError(w, path, http.StatusNotFound, "ParentResourceNotFound", "There is no such parent resource.")
		return
	}
	var items []json.RawMessage
	for _, key := range s.listings[path] {
		if s.resources[key] != nil && !s.unlisted[key] && !strings.HasSuffix(path, statusPath) {
			items = append(items, s.resources[key])
		}
	}
	if strings.HasSuffix(path, deploymentsPath) {
		items = newestFirst(items)
	}
	s.writePage(w, r, items)
}

// listedAt is the path of the listing that holds a resource. Top-level ones are listed by subscription.
func listedAt(key string) string {
	segments := strings.Split(key, "/")
	segments = segments[:len(segments)-1]
	if len(segments) == 8 && !strings.HasSuffix(strings.Join(segments, "/"), deploymentsPath) {
		segments = slices.Delete(segments, 3, 5)
	}
	return strings.Join(segments, "/")
}

// writePage links a full page to a next one even if that is empty, as ARM does.
func (s *Server) writePage(w http.ResponseWriter, r *http.Request, items []json.RawMessage) {
	query := r.URL.Query()
	skip, _ := strconv.Atoi(query.Get("$skipToken"))
	items = items[min(max(skip, 0), len(items)):]
	size := s.pageSize
	if top, _ := strconv.Atoi(query.Get("$top")); top > 0 {
		size = top
	}
	page := object{"value": append([]json.RawMessage{}, items[:min(size, len(items))]...)}
	if len(items) >= size {
		query.Set("$skipToken", strconv.Itoa(skip+size))
		page["nextLink"] = s.URL + r.URL.EscapedPath() + "?" + query.Encode()
	}
	writeJSON(w, http.StatusOK, page.json())
}

// writeError uses the form of error body that the path's provider does.
func writeError(w http.ResponseWriter, path string, status int, code, message string) {
	body := object{"error": object{"code": code, "message": message}}
	switch {
	case strings.HasSuffix(path, activityPath):
		body = object{"Code": code, "Message": message}
	case strings.Contains(path, "/microsoft.containerservice/"):
		body = object{"code": code, "message": message}
	}
	writeJSON(w, status, body.json())
}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(body) // The client may have gone.
}
