// Package atlasstub stands in for the private endpoints of the Atlas
// Administration API, on loopback. It checks a service account's token or an
// API key's digest, demands a versioned Accept header, and answers failures
// with Atlas's error body. A path that Atlas does not have fails the test.
package atlasstub

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The only project, and the only credentials that it accepts.
const (
	Project      = "0123456789abcdef01234567"
	ClientID     = "stand-in-client"
	ClientSecret = "stand-in-client-secret"
	PublicKey    = "stand-in-public"
	PrivateKey   = "stand-in-private-key"
)

// ServiceID is the id of each cloud's one endpoint service.
const ServiceID = "89abcdef0123456789abcdef"

const mediaType = "application/vnd.atlas.2023-01-01+json"

// Endpoint is a private endpoint.
type Endpoint struct {
	// Provider is "AWS", "AZURE" or "GCP".
	Provider string
	// ID is the VPC endpoint's id, the ARM id, or the endpoint group's name.
	ID, Status, Error string
}

// Failure is an error that Atlas answers with.
type Failure struct {
	// Path, if set, spares requests whose path does not contain it.
	Path         string
	Status       int
	Code, Detail string
	// RetryAfter is that header's value, if Atlas sends one.
	RetryAfter string
	// Times is how many requests fail. Zero means all until [Server.Recover].
	Times int
}

// Server is a running stand-in. It is safe for concurrent use.
type Server struct {
	// URL stands for https://cloud.mongodb.com.
	URL string

	mu        sync.Mutex
	endpoints map[string]Endpoint
	failure   Failure
	// token and nonce are the ones that are valid now.
	token, nonce string
	signIns      int
}

// Start serves until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{endpoints: map[string]Endpoint{}}
	s.ExpireSessions()
	const services = "GET /api/atlas/v2/groups/{project}/privateEndpoint/{provider}/endpointService"
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/oauth/token", s.issueToken)
	mux.HandleFunc(services, s.guard(s.listServices))
	mux.HandleFunc(services+"/"+ServiceID+"/endpoint/{id}", s.guard(s.getEndpoint))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("atlasstub: unexpected request: %s %s", r.Method, r.URL)
		refuse(w, http.StatusNotFound, "RESOURCE_NOT_FOUND", "There is no such path.")
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Put creates or replaces an endpoint.
func (s *Server) Put(e Endpoint) { s.locked(func() { s.endpoints[e.ID] = e }) }

// Delete removes an endpoint.
func (s *Server) Delete(e Endpoint) { s.locked(func() { delete(s.endpoints, e.ID) }) }

// Fail makes requests fail, in place of any earlier failure.
func (s *Server) Fail(f Failure) { s.locked(func() { s.failure = f }) }

// Recover ends a failure.
func (s *Server) Recover() { s.Fail(Failure{}) }

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// guard makes the checks that every API request passes.
func (s *Server) guard(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		switch f := &s.failure; {
		case !s.authenticated(r):
			s.challenge(w)
		case r.Header.Get("Accept") != mediaType:
			refuse(w, http.StatusNotAcceptable, "INVALID_VERSION_DATE", "The Accept header names no version.")
		case r.PathValue("project") != Project:
			refuse(w, http.StatusNotFound, "GROUP_NOT_FOUND", "There is no such project.")
		case !slices.Contains([]string{"AWS", "AZURE", "GCP"}, r.PathValue("provider")):
			refuse(w, http.StatusBadRequest, "INVALID_PROVIDER", "There is no such provider.")
		case f.Status != 0 && strings.Contains(r.URL.Path, f.Path):
			if f.RetryAfter != "" {
				w.Header().Set("Retry-After", f.RetryAfter)
			}
			refuse(w, f.Status, f.Code, f.Detail)
			if f.Times--; f.Times == 0 {
				*f = Failure{}
			}
		default:
			w.Header().Set("Content-Type", mediaType)
			next(w, r)
		}
	}
}

// fields are the names under which a cloud has a service's endpoints, and an endpoint's id and status.
func fields(provider string) (list, id, status string) {
	switch provider {
	case "AWS":
		return "interfaceEndpoints", "interfaceEndpointId", "connectionStatus"
	case "AZURE":
		return "privateEndpoints", "privateEndpointResourceId", "status"
	}
	return "endpointGroupNames", "endpointGroupName", "status"
}

func (s *Server) listServices(w http.ResponseWriter, r *http.Request) {
	provider := r.PathValue("provider")
	ids := slices.DeleteFunc(slices.Sorted(maps.Keys(s.endpoints)), func(id string) bool { return s.endpoints[id].Provider != provider })
	services := []map[string]any{}
	if list, _, _ := fields(provider); len(ids) > 0 {
		services = append(services, map[string]any{"id": ServiceID, "cloudProvider": provider, "status": "AVAILABLE", list: ids})
	}
	_ = json.NewEncoder(w).Encode(services)
}

func (s *Server) getEndpoint(w http.ResponseWriter, r *http.Request) {
	e := s.endpoints[r.PathValue("id")]
	if e.Provider != r.PathValue("provider") {
		refuse(w, http.StatusNotFound, "PRIVATE_ENDPOINT_NOT_FOUND", "There is no such endpoint.")
		return
	}
	_, id, status := fields(e.Provider)
	body := map[string]any{"cloudProvider": e.Provider, id: e.ID, status: e.Status, "deleteRequested": e.Status == "DELETING", "errorMessage": nil}
	if e.Error != "" {
		body["errorMessage"] = e.Error
	}
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(w http.ResponseWriter, status int, code, detail string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{
		"error": status, "errorCode": code, "detail": detail, "reason": http.StatusText(status), "parameters": []string{},
	})
}
