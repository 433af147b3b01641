package kubernetes

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/watcherd/watcherd/model"
)

const kindsSuffix = "/-/kinds"

// KindsScope is the scope that is Unreadable while RBAC forbids a kind without
// which most faults go unseen. It has no resources, and nothing is said of it
// until the cluster has been listed.
func (s *Source) KindsScope() string { return s.Scope() + kindsSuffix }

// withheldChanged passes on a change of permissions. During a listing, its end does that.
func (s *state) withheldChanged() {
	if s.synced {
		s.untold = true
		// The list is never nil, so that an empty one is written too.
		s.record(model.Line{Withheld: append([]string{}, s.unread()...)})
		s.noteBlindness()
	}
}

func (s *state) noteBlindness() {
	blindness := explainBlindness(s.warned)
	if blindness == s.blindness {
		return
	}
	s.blindness, s.blindnessTold = blindness, false
	if s.recorder != nil {
		s.recorder.Record(model.Line{Source: "kubernetes", Scope: s.cluster + kindsSuffix, Error: blindness, Synced: blindness == ""})
	}
}

// explainBlindness is empty if no essential kind is withheld.
func explainBlindness(withheld map[string]bool) string {
	var resources, rules []string
	for _, k := range watchedKinds(false) {
		if k.essential && withheld[k.name] {
			resources = append(resources, k.resource)
			rules = append(rules, fmt.Sprintf("{verbs: [list, watch], apiGroups: [%q], resources: [%s]}", k.group, k.resource))
		}
	}
	if len(rules) == 0 {
		return ""
	}
	return fmt.Sprintf("RBAC forbids reading %s; add to watcherd's role: %s", strings.Join(resources, ", "), strings.Join(rules, ", "))
}

func (s *state) kindsObservation() (o model.Observation, news bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	news = s.synced && !s.blindnessTold
	s.blindnessTold = s.blindnessTold || news
	return model.Observation{Scope: "k8s://" + s.cluster + kindsSuffix, Unreadable: s.blindness, Synced: s.blindness == ""}, news
}

// noObjects translates a timeline's lines about the scope of kinds.
type noObjects struct{ scope string }

func (noObjects) Apply(json.RawMessage, bool) error { return nil }
func (noObjects) StartListing()                     {}
func (noObjects) FinishListing()                    {}
func (n noObjects) Flush() model.Observation        { return model.Observation{Scope: n.scope} }
