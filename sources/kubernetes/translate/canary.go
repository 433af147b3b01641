package translate

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/watcherd/watcherd/model"
)

const kindCanary = "Canary.flagger.app"

type canaryObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Suspend   bool `json:"suspend"`
		TargetRef struct {
			Kind string `json:"kind"`
			Name string `json:"name"`
		} `json:"targetRef"`
		Analysis struct {
			Interval string `json:"interval"`
		} `json:"analysis"`
	} `json:"spec"`
	Status struct {
		Phase              string      `json:"phase"`
		CanaryWeight       int64       `json:"canaryWeight"`
		Iterations         int64       `json:"iterations"`
		FailedChecks       int64       `json:"failedChecks"`
		LastAppliedSpec    string      `json:"lastAppliedSpec"`
		LastPromotedSpec   string      `json:"lastPromotedSpec"`
		LastTransitionTime metav1.Time `json:"lastTransitionTime"`
		Conditions         []condition `json:"conditions"`
	} `json:"status"`
}

// canary is Flagger's. It tries the target's template, and then copies it to a primary that serves.
type canary struct {
	meta
	uid                string
	target             ref
	suspended, patient bool
	phase, message     string
	tried, promoted    string
	// checks counts the analysis's rounds. Flagger itself gives up after too many that fail.
	checks int64
	since  instant
}

func canaryKind() *Kind {
	return &Kind{
		Name: "Canary", APIVersion: "flagger.app/v1beta1", Resource: "canaries", Custom: true,
		fields: slices.Concat(conditionFields(), under("spec", "suspend", "targetRef.kind", "targetRef.name", "analysis.interval"),
			under("status", "phase", "canaryWeight", "iterations", "failedChecks", "lastAppliedSpec", "lastPromotedSpec", "lastTransitionTime")),
		reader: readerOf[canaryObject]{record: func(o *canaryObject) record {
			status := o.Status
			return &canary{
				meta: readMeta(&o.ObjectMeta), uid: string(o.UID), target: ref{o.Spec.TargetRef.Kind, o.Namespace, o.Spec.TargetRef.Name},
				suspended: o.Spec.Suspend, patient: isLong(o.Spec.Analysis.Interval),
				phase: status.Phase, message: findCondition(status.Conditions, "Promoted").Message,
				tried: status.LastAppliedSpec, promoted: status.LastPromotedSpec,
				checks: status.CanaryWeight + status.Iterations + status.FailedChecks, since: instantOf(status.LastTransitionTime),
			}
		}},
		judge: judgeCanary,
	}
}

func (*canary) topics(ref) []topic { return nil }

func judgeCanary(v *view, at ref) *model.Resource {
	c, ok := get[*canary](v, at)
	if !ok {
		return nil
	}
	r := v.resource(at, c.meta)
	if c.suspended || strings.HasPrefix(c.phase, "Terminat") {
		r.Deliberate = cmp.Or(r.Deliberate, "suspended")
	}
	var target, primary workloadSpec
	if w, ok := get[workload](v, c.target); ok {
		target, r.LastWrite = *w.common(), later(c.write, w.common().write).attribution()
	}
	if w, ok := get[workload](v, ref{c.target.kind, at.namespace, c.target.name + "-primary"}); ok {
		primary = *w.common()
	}
	wanted, serving := target.template.images, primary.template.images
	known := wanted != "" && serving != ""
	s := syncState{wanted: model.Version{ID: c.tried, Label: cmp.Or(imageName(wanted, serving), "its latest spec")}, step: c.checks}
	if c.promoted != "" || serving != "" {
		s.serving = model.Version{ID: cmp.Or(c.promoted, "primary"), Label: cmp.Or(imageName(serving, wanted), "an earlier version")}
	}
	r.DependsOn = []string{v.id(c.target)}

	const afterAnalysis = 1 << 20
	// Flagger starts no analysis for a return to the promoted template, so its phase stays Failed.
	takenBack := known && wanted == serving && target.write.at > c.since+automaticSeconds
	switch c.phase {
	case "Failed":
		if s.applied = takenBack; !takenBack {
			s.fail(model.Definite, "CanaryFailed", withDetail(strings.TrimSuffix(cmp.Or(c.message, "the canary failed"), "."), c.warning(v, at)))
		}
	case "Initialized", "Succeeded":
		if s.applied = true; known && wanted != serving {
			s.wanted.ID += " " + wanted.String()
			s.neverAttempted("flagger", s.wanted.Label)
			if c.patient {
				s.problem.Class = model.Slow
			}
		}
	case "Waiting", "WaitingPromotion":
		s.await(model.Approval, "CanaryAwaitsApproval", cmp.Or(c.message, "it waits for approval"))
	case "Promoting", "Finalising":
		s.step = afterAnalysis
		if c.phase == "Finalising" {
			s.step++
		}
		fallthrough
	default:
		s.stepwise = true
		s.await(model.Stalled, "CanaryStalled", withDetail("the canary does not advance", c.warning(v, at)))
		if c.patient {
			s.problem.Class = model.Slow
		}
	}
	s.describe(r)
	if known {
		v.doubt(r, c.target.kind)
	}
	r.Rollout.RolledBack = s.failing && s.serving.ID != ""
	return r
}

// warning is Flagger's last word on what holds the canary back. Its status has none.
func (c *canary) warning(v *view, at ref) string {
	if e := v.latestEvent(ref{kindName(at.kind), at.namespace, at.name}, c.uid, anyEvent); e != nil {
		return e.message
	}
	return ""
}

// explainsCanary leaves out the warnings that only announce a rollback.
func explainsCanary(message string) bool {
	return !strings.HasPrefix(message, "Canary failed!") && !strings.Contains(message, "failed checks threshold reached")
}
