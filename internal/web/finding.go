package web

import (
	"context"
	"errors"
	"net/url"
	"regexp"

	"github.com/watcherd/watcherd/detectors"
	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/model"
)

const mostChanges = 8

type findingPage struct {
	frame
	api.FindingReport
	Alert model.Alert
	// Root is the finding's own cause, or itself. Successor is what replaced it.
	Root, Successor model.Finding
	// Means is what the detector looks for.
	Means   string
	Steps   []step
	Chain   chain
	Events  []event
	Changes []model.Change
	Form    url.Values
	// Unreadable is the finding's source, if that is down.
	Unreadable string
	// InIncident and OfResource count the open findings that each kind of silence would cover.
	InIncident, OfResource int
}

// CanAcknowledge reports whether there is an open incident that nobody has taken.
func (p findingPage) CanAcknowledge() bool {
	return p.CanWrite && p.Alert.Incident.ID != "" && p.Alert.Incident.ResolvedAt.IsZero() && p.Alert.Acknowledgement == nil
}

func (s site) finding(v *request) (err error) {
	ctx, now := v.Context(), s.Now()
	page := findingPage{frame: v.frame, Form: v.PostForm}
	if page.FindingReport, page.Alert, err = api.ReadFinding(ctx, s.Store, v.PathValue("id"), now); err != nil {
		return err
	}
	members, err := s.Store.Members(ctx, page.Incident)
	if err != nil {
		return err
	}
	if page.Changes, err = s.Store.Changes(ctx, page.Resource, mostChanges); err != nil {
		return err
	}
	for _, detector := range detectors.All() {
		if detector.Name == page.Detector {
			page.Means = detector.Summary
		}
	}
	own, err := s.Store.Findings(ctx, model.Query{States: []model.State{model.Pending, model.Firing}, Resource: page.Resource, Limit: model.MaxLimit})
	if err != nil {
		return err
	}
	page.OfResource = count(own.Items, func(f model.Finding) bool { return f.Resource == page.Resource })
	page.InIncident = count(members, func(f model.Finding) bool { return f.State != model.Resolved })
	page.Root, page.Unreadable = page.Finding, v.unreadable(page.Finding)
	if err := errors.Join(s.linked(ctx, page.CausedBy, &page.Root), s.linked(ctx, page.ReplacedBy, &page.Successor)); err != nil {
		return err
	}
	page.Title, page.Section = model.Clip(page.Summary, 80), "faults"
	page.Steps = timeline(page.Finding, page.Acknowledgements, page.Unreadable != "", now)
	page.Chain = newChain(page.Finding, page.Root, members, now)
	page.Events = events(page.History)
	show(s, v.w, v.status(), "finding.html", page)
	return nil
}

func count(findings []model.Finding, counts func(model.Finding) bool) (n int) {
	for _, f := range findings {
		if counts(f) {
			n++
		}
	}
	return n
}

// linked reads the finding that another names. One that has been pruned reads as empty.
func (s site) linked(ctx context.Context, id string, into *model.Finding) error {
	if id == "" {
		return nil
	}
	detail, err := s.Store.Finding(ctx, id)
	if *into = detail.Finding; errors.Is(err, model.ErrNotFound) {
		return nil
	}
	return err
}

// respond takes the forms on a finding's page.
func (s site) respond(v *request) error {
	finding, err := s.Store.Finding(v.Context(), v.PathValue("id"))
	if err != nil {
		return err
	}
	switch form := v.PostForm; {
	case form.Get("do") == "acknowledge":
		_, err = s.Store.Acknowledge(v.Context(), finding.Incident, form.Get("author"))
	case form.Get("do") == "silence" && form.Get("scope") == "incident":
		err = s.addSilence(v, model.Matcher{Incident: finding.Incident})
	case form.Get("do") == "silence":
		err = s.addSilence(v, model.Matcher{Resource: finding.Resource})
	default:
		err = invalid("the form does not say what to do")
	}
	return s.submitted(v, err, s.finding)
}

func (s site) addSilence(v *request, matchers model.Matcher) error {
	form := v.PostForm
	asked := api.NewSilence{Matchers: matchers, Author: form.Get("author"), Reason: form.Get("reason"), Duration: form.Get("duration")}
	if id := form.Get("nonce"); regexp.MustCompile(`^[a-z2-7]{12}$`).MatchString(id) {
		asked.ID = id
	}
	_, err := asked.AddTo(v.Context(), s.Store, s.Now())
	return err
}
