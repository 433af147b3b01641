// Package rules judges an object in JSON by a [model.Rule], for Kubernetes and ARM alike.
package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"

	"github.com/watcherd/watcherd/model"
)

// Set finds the rule for a kind. It compiles a rule when that first judges an
// object, and is safe for concurrent use.
type Set struct {
	rules []*Rule

	mu       sync.Mutex
	reported map[errorCause]bool
}

// NewSet takes the rules in order: of two that fit equally well, the first wins.
func NewSet(rules []model.Rule) *Set {
	s, env := &Set{reported: map[errorCause]bool{}}, sync.OnceValues(newEnv)
	for _, rule := range rules {
		s.rules = append(s.rules, newRule(rule, env))
	}
	return s
}

// Check compiles a rule. A mistake in an expression is a [*model.RuleError].
func Check(rule model.Rule) error {
	_, err := newRule(rule, newEnv).compiled()
	return err
}

// ForType returns the rule for an ARM type, or nil.
func (s *Set) ForType(armType string) *Rule {
	return s.find(func(r *Rule) bool { return r.Type != "" && strings.EqualFold(r.Type, armType) })
}

// ForKind returns the rule that names a Kubernetes kind, else the one for its whole group, else nil.
func (s *Set) ForKind(group, kind string) *Rule {
	named := func(kind string) *Rule {
		return s.find(func(r *Rule) bool { return r.APIVersion != "" && r.Kind == kind && r.fitsGroup(group) })
	}
	return cmp.Or(named(kind), named(""))
}

func (s *Set) find(fits func(*Rule) bool) *Rule {
	if i := slices.IndexFunc(s.rules, fits); i >= 0 {
		return s.rules[i]
	}
	return nil
}

// FirstTime reports whether an error of [Rule.Judge] is its rule's first, so that it is told once for all objects.
func (s *Set) FirstTime(err error) bool {
	var cause errorCause
	if failure, ok := errors.AsType[*judgeError](err); ok {
		cause = failure.errorCause
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	first := !s.reported[cause]
	s.reported[cause] = true
	return first
}

// Rule is a rule that can judge.
type Rule struct {
	model.Rule
	compiled func() (*expressions, error)
}

func newRule(rule model.Rule, env func() (*cel.Env, error)) *Rule {
	return &Rule{rule, sync.OnceValues(func() (*expressions, error) {
		env, err := env()
		if err != nil {
			return nil, fmt.Errorf("set up CEL: %w", err)
		}
		return compile(rule, env)
	})}
}

// fitsGroup lets "*.example.com/v1" stand for the many groups of a cloud provider's operator.
func (r *Rule) fitsGroup(group string) bool {
	own, _, named := strings.Cut(r.APIVersion, "/")
	if !named {
		return group == ""
	}
	suffix, wild := strings.CutPrefix(own, "*")
	return own == group || wild && strings.HasSuffix(group, suffix)
}

// Decides reports whether the rule has a say in the verdict, and does not only describe it.
func (r *Rule) Decides() bool {
	return cmp.Or(r.Deliberate, r.InProgress, r.Failed, r.Retrying, r.Waiting, r.Slow, r.Current) != ""
}

func (r *Rule) String() string {
	return "the rule for " + cmp.Or(r.Type, strings.TrimSpace(r.APIVersion+" "+r.Kind))
}
