package news

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
)

const (
	// quietPeriod is how long a fact that keeps returning must be untrue before its return is news.
	quietPeriod = time.Hour
	// retention is how long a fact that is no longer true is remembered.
	retention = 24 * time.Hour
)

// fact is one thing that is true of a finding, and is news if people do not know it.
// It is keyed by the resource, since a fault that comes back is a new finding.
type fact struct {
	key     string
	kind    Kind
	finding *model.Finding
}

// known is a fact that people were told.
type known struct {
	Times int `json:"n"`
	// Until is when it stopped being true.
	Until time.Time `json:"until,omitzero"`
}

// factsOf returns what is true of an alert's firing findings, info ones aside.
func factsOf(a model.Alert) (facts []fact) {
	if PhaseOf(a) != Firing {
		return nil
	}
	findings := Findings(a)
	for i := range findings {
		f := &findings[i]
		if !Alerts(*f) {
			continue
		}
		add := func(kind Kind, words ...string) {
			sum := sha256.Sum256([]byte(f.Resource + "\n" + strings.Join(words, "\n")))
			facts = append(facts, fact{base64.RawURLEncoding.EncodeToString(sum[:6]), kind, f})
		}
		if f.Replaces != "" {
			add(Replaced, "fault", f.Detector)
		} else {
			add(Joined, "fault", f.Detector)
		}
		if f.Severity == model.Critical {
			add(Worse, "critical")
		}
		if f.Outages > 0 {
			add(Flapping, "flapping")
		}
		add(Cause, "cause", f.Cause.Code)
	}
	return facts
}

// Alerts reports whether a finding fires and is worse than info.
func Alerts(f model.Finding) bool {
	return f.State != model.Resolved && f.Severity.Rank() > model.Info.Rank()
}

// isNew is the rule that keeps flapping out of the channel. A fault's first
// return is told; after that, only one that follows a long recovery.
func (r *Record) isNew(f fact, now time.Time) bool {
	k, told := r.Facts[f.key]
	switch {
	case !told:
		return true
	case k.Until.IsZero(), f.kind == Cause:
		return false
	}
	return k.Times < 2 || now.Sub(k.Until) >= quietPeriod
}

// unknown returns the facts that people have yet to be told. Those of a silenced finding wait for the silence's end.
func (r *Record) unknown(a model.Alert, now time.Time) []fact {
	return slices.DeleteFunc(factsOf(a), func(f fact) bool { return !r.isNew(f, now) || model.Silencing(a.Silences, *f.finding) != nil })
}

func (r *Record) learn(facts []fact) {
	for _, f := range facts {
		r.Facts[f.key] = known{Times: r.Facts[f.key].Times + 1}
	}
}

// track records which of the known facts are true now, and forgets the old ones.
func (r *Record) track(a model.Alert, now time.Time) {
	present := map[string]bool{}
	for _, f := range factsOf(a) {
		if present[f.key] = true; !r.isNew(f, now) {
			r.Facts[f.key] = known{Times: r.Facts[f.key].Times}
		}
	}
	for key, k := range r.Facts {
		switch {
		case present[key]:
		case k.Until.IsZero():
			r.Facts[key] = known{Times: k.Times, Until: now.UTC().Truncate(time.Second)}
		case now.Sub(k.Until) > retention:
			delete(r.Facts, key)
		}
	}
}
