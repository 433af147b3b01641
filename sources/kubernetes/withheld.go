package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/watcherd/watcherd/sources/internal/publish"
	"github.com/watcherd/watcherd/sources/kubernetes/translate"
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
		s.setAside(k, found, cause)
		nothingLeft = !s.discovering && len(s.awaited) == 0 && !s.anyListed()
	})
	return nothingLeft
}

func (s *state) setAside(k kind, found kindStatus, cause error) {
	if s.failures[k.Key()].status != found {
		// No role is expected to cover every optional kind, so one that was never read is no news.
		level := slog.LevelWarn
		if k.optional() && s.statuses[k.Key()] != listed && (apierrors.IsForbidden(cause) || k.Custom && s.discovering) {
			level = slog.LevelDebug
		}
		s.logger.Log(context.Background(), level, "cannot read a kind; going on without it", "kind", k.Key(), "error", cause)
		s.failures[k.Key()] = kindFailure{found, publish.Reason(cause), time.Now()}
	}
	s.translator.Withhold(k.Key())
	s.setStatus(k.Key(), found, nil)
}

func (s *state) countSetAside() (count int) {
	s.update(func() { count = len(s.failures) })
	return count
}

func optionalOf(keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !translate.Optional(key) })
}

// mergeRecentFailures counts the kinds that failed just before an outage as part of it, so that there is one blind spot.
func (s *state) mergeRecentFailures() {
	for kind, l := range s.failures {
		if l.status == failing && time.Since(l.since) < 2*s.timeout {
			s.failures[kind] = kindFailure{status: unconfirmed}
		}
	}
	if s.publisher.WasListed() {
		s.kindsPublisher.SetFailure(s.describeFailures())
	}
}

// describeFailures is empty if no kind is failing, and no essential one is withheld.
func (s *state) describeFailures() string {
	var failed, forbidden, rules, sentences []string
	var cause string
	for _, k := range s.catalog {
		switch l := s.failures[k.Key()]; {
		case l.status == failing:
			failed, cause = append(failed, k.Resource), cmp.Or(cause, l.cause)
		case l.status == withheld && k.Essential && !k.optional():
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
