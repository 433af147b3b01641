package web

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/detectors"
	"github.com/watcherd/watcherd/model"
)

// filter is the list's state. It lives in the address, under the API's names.
type filter struct{ url.Values }

func newFilter(address *url.URL) filter {
	f, given := filter{url.Values{}}, address.Query()
	for _, key := range []string{"state", "q", "severity", "detector", "resource", "actor", "installation", "range", "cursor"} {
		if value := strings.TrimSpace(given.Get(key)); value != "" {
			f.Set(key, value)
		}
	}
	return f
}

// check refuses what no finding could match, since an empty list reads as "all is well".
func (f filter) check() error {
	if severity := f.Get("severity"); severity != "" && model.Severity(severity).Rank() == 0 {
		return fmt.Errorf("%w: the severity is critical, warning or info", model.ErrInvalid)
	}
	if state := f.Get("state"); state != "" && state != string(model.Firing) && !f.Resolved() {
		return fmt.Errorf("%w: the state is resolved, or left out for what is open", model.ErrInvalid)
	}
	if name := f.Get("detector"); name != "" && !slices.Contains(f.Detectors(), name) {
		return fmt.Errorf("%w: the detector is one of %s", model.ErrInvalid, strings.Join(f.Detectors(), ", "))
	}
	return nil
}

func (f filter) query(state model.State, limit int) model.Query {
	return model.Query{
		States: []model.State{state}, Text: f.Get("q"), Severity: model.Severity(f.Get("severity")), Detector: f.Get("detector"),
		Resource: f.Get("resource"), Actor: f.Get("actor"), Installation: f.Get("installation"), Limit: limit,
	}
}

// Resolved reports whether the list is of what has ended.
func (f filter) Resolved() bool { return f.Get("state") == string(model.Resolved) }

// Narrowed reports whether some findings may be left out.
func (f filter) Narrowed() bool { return f.Has("severity") || f.searches() }

func (f filter) searches() bool {
	return slices.ContainsFunc([]string{"q", "detector", "resource", "actor", "installation"}, f.Has)
}

// With returns the address of the first page with one key changed. An empty value drops the key.
func (f filter) With(key, value string) string {
	changed := maps.Clone(f.Values)
	changed.Del("cursor")
	if changed.Del(key); value != "" {
		changed.Set(key, value)
	}
	return strings.TrimSuffix("/?"+changed.Encode(), "?")
}

// Detectors returns the names to choose from.
func (filter) Detectors() (names []string) {
	for _, detector := range detectors.All() {
		names = append(names, detector.Name)
	}
	return slices.Sorted(slices.Values(names))
}
