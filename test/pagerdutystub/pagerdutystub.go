// Package pagerdutystub stands in for PagerDuty's Events API v2, with its limits and its rules for duplicates.
package pagerdutystub

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"unicode/utf8"
)

// RoutingKey is the only one that the server knows.
const RoutingKey = "0123456789abcdef0123456789abcdef"

// Alert is one that called somebody. A repeated trigger only adds to its log.
type Alert struct {
	Key, Status string
	Payload
	Log []string
}

// Payload is that of the first trigger.
type Payload struct {
	Summary, Source, Severity, Group, Class string
	Details                                 map[string]string `json:"custom_details"`
}

// Server is one service.
type Server struct {
	URL string

	mu     sync.Mutex
	alerts []Alert
}

// Start serves on loopback until the test ends.
func Start(t testing.TB) *Server {
	s, mux := &Server{}, http.NewServeMux()
	mux.HandleFunc("POST /v2/enqueue", func(w http.ResponseWriter, r *http.Request) {
		var e event
		decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, 512<<10))
		decoder.DisallowUnknownFields()
		if decoder.Decode(&e) != nil || !e.valid() {
			http.Error(w, `{"status":"invalid event"}`, http.StatusBadRequest)
			return
		}
		s.take(e)
		w.WriteHeader(http.StatusAccepted)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL + "/v2/enqueue"
	return s
}

type event struct {
	RoutingKey string `json:"routing_key"`
	Action     string `json:"event_action"`
	Key        string `json:"dedup_key"`
	Payload    Payload
	Links      []struct{ Href, Text string }
}

func (e event) valid() bool {
	if e.RoutingKey != RoutingKey || e.Key == "" || len(e.Key) > 255 {
		return false
	}
	p := e.Payload
	return e.Action == "acknowledge" || e.Action == "resolve" || e.Action == "trigger" && p.Source != "" &&
		p.Summary != "" && utf8.RuneCountInString(p.Summary) <= 1024 && slices.Contains([]string{"critical", "error", "warning", "info"}, p.Severity)
}

func (s *Server) take(e event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch open := slices.IndexFunc(s.alerts, func(a Alert) bool { return a.Key == e.Key && a.Status != "resolved" }); {
	case open < 0 && e.Action == "trigger":
		s.alerts = append(s.alerts, Alert{Key: e.Key, Status: "triggered", Payload: e.Payload})
	case open < 0:
	case e.Action == "trigger":
		s.alerts[open].Log = append(s.alerts[open].Log, e.Payload.Summary)
	default:
		s.alerts[open].Status = e.Action + "d"
	}
}

// Alerts returns them all, oldest first.
func (s *Server) Alerts() []Alert {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.alerts)
}
