package kubernetes

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/watcherd/watcherd/sources/internal/publish"
)

const kindsSuffix = "/-/kinds"

// KindsScope is the scope that is Unreadable while the API server fails to serve
// a kind, or RBAC forbids one without which most faults go unseen. It has no
// resources, and nothing is said of it until the cluster has been listed.
func (s *Source) KindsScope() string { return s.Scope() + kindsSuffix }

// PartialScopes maps [Source.KindsScope] to the cluster's scope.
func (s *Source) PartialScopes() map[string]string {
	return map[string]string{s.KindsScope(): s.Scope()}
}

// kindFailure is why a kind is not read.
type kindFailure struct {
	status kindStatus
	// cause is the first error. Later ones differ in little but port numbers.
	cause string
	since time.Time
}

// withhold sets a kind aside, and reports whether that leaves nothing to read.
func (s *state) withhold(k kind, found kindStatus, cause error) (nothingLeft bool) {
	s.update(func() {
		if s.failures[k.Name].status != found {
			s.logger.Warn("cannot read a kind; going on without it", "kind", k.Name, "error", cause)
			s.failures[k.Name] = kindFailure{found, publish.Reason(cause), time.Now()}
		}
		s.translator.Withhold(k.Name)
		s.setStatus(k.Name, found, nil)
		nothingLeft = len(s.statuses) == s.kinds && !s.anyListed()
	})
	return nothingLeft
}

// mergeRecentFailures counts the kinds that failed just before an outage as part of it, so that there is one blind spot.
func (s *state) mergeRecentFailures() {
	for kind, l := range s.failures {
		if l.status == failing && time.Since(l.since) < 2*s.timeout {
			s.failures[kind] = kindFailure{status: unconfirmed}
		}
	}
	if s.publisher.WasListed() {
		s.kindsPublisher.SetFailure(describeFailures(s.failures))
	}
}

// describeFailures is empty if no kind is failing, and no essential one is withheld.
func describeFailures(failures map[string]kindFailure) string {
	var failed, forbidden, rules, sentences []string
	var cause string
	for _, k := range watchedKinds(true) {
		switch l := failures[k.Name]; {
		case l.status == failing:
			failed, cause = append(failed, k.Resource), cmp.Or(cause, l.cause)
		case l.status == withheld && k.Essential:
			forbidden = append(forbidden, k.Resource)
			rules = append(rules, fmt.Sprintf("{verbs: [list, watch], apiGroups: [%q], resources: [%s]}", k.Group(), k.Resource))
		}
	}
	if len(failed) > 0 {
		sentences = append(sentences, fmt.Sprintf("the API server fails to serve %s, and the rest of the cluster is judged without them: %s",
			strings.Join(failed, ", "), cause))
	}
	if len(forbidden) > 0 {
		sentences = append(sentences, fmt.Sprintf("RBAC forbids reading %s; add to watcherd's role: %s",
			strings.Join(forbidden, ", "), strings.Join(rules, ", ")))
	}
	return strings.Join(sentences, ". ")
}
