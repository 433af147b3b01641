package translate

import (
	"cmp"
	"regexp"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/util/redact"
)

// syncState is how a tool that applies revisions stands: Argo CD, Flux or Flagger.
type syncState struct {
	// wanted is the revision last asked for. serving is the one before, and has no ID if there is none.
	wanted, serving model.Version
	// applied is set once wanted has been applied in full.
	applied bool
	step    int64
	// stepwise is for [model.Rollout.Stepwise].
	stepwise bool
	// problem is nil if all is well. failing is set if it is an error, and not work under way.
	problem *model.Problem
	failing bool
}

func (s *syncState) fail(class model.Class, code, message string) {
	s.problem, s.failing = &model.Problem{Class: class, Code: code, Message: cmp.Or(message, code)}, true
}

func (s *syncState) await(class model.Class, code, message string) {
	s.fail(class, code, message)
	s.failing = false
}

// neverAttempted is for a change that its controller has not begun. All that a stopped controller leaves are one alert.
func (s *syncState) neverAttempted(controller, change string) {
	s.applied = false
	s.await(model.Stalled, "NeverAttempted", controller+" has not attempted "+change+"; it may be down, or behind")
	s.problem.Failing = model.Evidence{Kind: "controller", Name: controller}
}

// describe gives the resource its facets. A problem that keeps no revision from going live is a condition.
func (s *syncState) describe(r *model.Resource) {
	r.Rollout = &model.Rollout{Wanted: s.wanted, Desired: 1, Step: s.step, Stepwise: s.stepwise}
	if !s.applied {
		r.Rollout.Problem = s.problem
		if s.serving.ID != "" {
			r.Rollout.Older = []model.Version{s.serving}
		}
		return
	}
	r.Rollout.Complete, r.Rollout.Ready = true, 1
	if s.problem != nil {
		r.Condition = s.condition()
	}
}

func (s *syncState) condition() *model.Condition {
	c := &model.Condition{Problem: s.problem, Progress: model.Progress{Step: s.step}}
	if s.failing {
		c.State = model.ConditionFailing
	} else if s.problem != nil {
		c.State = model.ConditionInProgress
	}
	return c
}

var longDigest = regexp.MustCompile(`(?:sha\d+:)?([0-9a-f]{7})[0-9a-f]{33,}`)

// sourceVersion shortens a revision's digests for people: "main@6b86b27".
func sourceVersion(revision string) model.Version {
	return model.Version{ID: revision, Label: longDigest.ReplaceAllString(revision, "$1")}
}

func repositoryURL(url string) string { return shared(model.Clip(redact.URL(url), messageLimit)) }

var quotedManifest = regexp.MustCompile(`\{".*"metadata":.*\}`)

// syncMessage is a tool's message, less any manifest that it quotes and what else may be secret.
func syncMessage(message string) string {
	return redact.Text(stableText(quotedManifest.ReplaceAllString(message, "{...}")))
}
