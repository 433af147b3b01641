// Package news decides what people must be notified of, by comparing an alert
// with a record of what they have been told.
//
// An edit notifies nobody, so all bad news needs a post or a reply. What was
// told is remembered, so that something that flaps is not told each time.
package news

import (
	"cmp"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

// mostExplanations is how often a day an alert's causes are news. Further changes are edits.
const mostExplanations = 5

// Kind is a reason to notify people.
type Kind int

// The kinds. Of those from Worse to Cause, the first that applies names the news.
const (
	None Kind = iota
	First
	Recurred
	Worse
	Replaced
	NewRoot
	Joined
	Flapping
	Cause
	Unsilenced
	Ended
	Moved
)

// News is what people must be notified of.
type News struct {
	Kind Kind
	// About are the findings to name, first the one that gives the news its kind.
	About []model.Finding
	// Broadcast says that it is for the whole channel, and not only the thread.
	Broadcast bool
}

// Minor reports whether the news only adds to an alert that people know to be this bad.
func (n News) Minor() bool { return n.Kind >= NewRoot && n.Kind <= Cause }

// Record is what people were last notified of. It is stored, so its JSON must stay readable by later versions.
type Record struct {
	Told     Phase          `json:"told,omitempty"`
	Severity model.Severity `json:"severity,omitempty"`
	// Root is the finding that people know as the cause.
	Root string `json:"root,omitempty"`
	// Muted says that the alert was silenced after people were told of it, and MutedBy by which silence.
	Muted   bool   `json:"muted,omitempty"`
	MutedBy string `json:"muted_by,omitempty"`
	// Facts is nil in the record of a version that kept none.
	Facts map[string]known `json:"facts,omitzero"`
	// Explained is when a new cause or root was last told, within a day.
	Explained []time.Time `json:"explained,omitempty"`
}

// Update records the changes that are not news, and returns the news. If an earlier version
// made the record, people are assumed to know the findings that fired before started.
func (r *Record) Update(a model.Alert, started, now time.Time) News {
	if r.Told != Firing || PhaseOf(a) != Firing {
		return r.changeOfPhase(a)
	}
	if r.Facts == nil {
		r.Facts = map[string]known{}
		r.learn(slices.DeleteFunc(factsOf(a), func(f fact) bool {
			return f.finding.FiredAt.After(started) || f.finding.Severity.Rank() > r.Severity.Rank()
		}))
	}
	r.track(a, now)
	r.Explained = slices.DeleteFunc(r.Explained, func(t time.Time) bool { return now.Sub(t) > retention })
	if a.Silence != nil {
		if r.Muted, r.MutedBy = true, a.Silence.ID; a.Incident.Severity.Rank() < r.Severity.Rank() {
			r.Severity = a.Incident.Severity
		}
		return News{}
	}
	// An alert can leave a silence that is still active, if a finding flaps. That is not the silence's end.
	ended := !slices.ContainsFunc(a.Silences, func(s model.Silence) bool { return s.ID == r.MutedBy })
	outlasted := ended && r.Muted && a.Acknowledgement == nil && a.Incident.Severity != model.Info
	switch n := r.badNews(a, now); {
	case outlasted && !n.Broadcast:
		// The whole channel must see that the silence ended, even if there is other news for the thread.
		return News{Kind: Unsilenced, About: unsilenced(a), Broadcast: true}
	case n.Kind != None:
		return n
	case ended:
		r.Muted, r.MutedBy = false, ""
	}
	r.Severity, r.Root = a.Incident.Severity, a.Incident.Root
	return News{}
}

func (r *Record) changeOfPhase(a model.Alert) News {
	switch phase := PhaseOf(a); {
	case a.Silence != nil:
		// The news waits for the silence to end. Only an open incident can be silenced.
		return News{}
	case r.Told == "":
		return News{Kind: First, About: unsilenced(a), Broadcast: true}
	case r.Told == Firing && phase == Resolved:
		return News{Kind: Ended}
	case r.Told == Firing && phase == Merged:
		return News{Kind: Moved}
	case phase == Firing && a.Incident.Severity != model.Info:
		return News{Kind: Recurred, About: unsilenced(a), Broadcast: true}
	}
	return News{}
}

func (r *Record) badNews(a model.Alert, now time.Time) (n News) {
	facts := r.unknown(a, now)
	if root := lateRoot(a); root != nil && r.Root != "" && r.Root != root.ID && len(r.Explained) < mostExplanations {
		facts = append(facts, fact{kind: NewRoot, finding: root})
	}
	for i, f := range facts {
		n.Broadcast = n.Broadcast || f.kind == Worse || f.kind == Replaced && Worsened(*f.finding)
		switch worse := a.Incident.Severity.Rank() > r.Severity.Rank(); {
		case f.kind == Worse && !worse:
			facts[i].kind = Joined
		case f.kind == Joined && worse && f.finding.Severity == a.Incident.Severity:
			facts[i].kind, n.Broadcast = Worse, true
		}
	}
	slices.SortStableFunc(facts, func(a, b fact) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), b.finding.Severity.Rank()-a.finding.Severity.Rank())
	})
	if len(facts) == 0 || facts[0].kind == Cause && len(r.Explained) >= mostExplanations {
		return News{}
	}
	n.Kind = facts[0].kind
	named := map[string]bool{}
	for _, f := range facts {
		if !named[f.finding.ID] {
			named[f.finding.ID], n.About = true, append(n.About, *f.finding)
		}
	}
	return n
}

// Worsened reports whether a finding replaced a milder fault, during which something still served.
func Worsened(f model.Finding) bool { return f.Replaces != "" && f.Detector == "failed-rollout" }

// lateRoot returns the root if it fired after findings that it explains. It is nil for
// a root that only outlasted or replaced the previous one.
func lateRoot(a model.Alert) *model.Finding {
	root := cmp.Or(a.Origin, &a.Root)
	older := func(f model.Finding) bool { return Alerts(f) && f.FiredAt.Before(root.FiredAt) }
	if root.ID != a.Incident.Root || root.Replaces != "" || root.Shared != (model.Evidence{}) || !older(a.Root) && !slices.ContainsFunc(a.Symptoms, older) {
		return nil
	}
	return root
}

// unsilenced returns the findings that alert and are not silenced.
func unsilenced(a model.Alert) []model.Finding {
	return slices.DeleteFunc(Findings(a), func(f model.Finding) bool {
		return !Alerts(f) || model.Silencing(a.Silences, f) != nil
	})
}

// MarkSent records that people have been notified of the alert as it is.
func (r *Record) MarkSent(a model.Alert, n News, now time.Time) {
	if r.Told != Firing || PhaseOf(a) != Firing || r.Facts == nil {
		// After an end, every fact is new again.
		r.Facts = map[string]known{}
	}
	r.learn(r.unknown(a, now))
	if n.Kind == Cause || n.Kind == NewRoot {
		r.Explained = append(r.Explained, now.UTC().Truncate(time.Second))
	}
	r.Told, r.Severity, r.Root, r.Muted, r.MutedBy = PhaseOf(a), a.Incident.Severity, a.Incident.Root, false, ""
}
