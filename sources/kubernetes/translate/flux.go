package translate

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/watcherd/watcherd/model"
)

const reasonAwaitsDependency = "DependencyNotReady"

// fluxSpec and fluxStatus are what all of Flux's kinds have.
type fluxSpec struct {
	Suspend   bool            `json:"suspend"`
	Timeout   string          `json:"timeout"`
	DependsOn []fluxReference `json:"dependsOn"`
}

type fluxStatus struct {
	ObservedGeneration int64           `json:"observedGeneration"`
	Conditions         []fluxCondition `json:"conditions"`
}

type fluxReference struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

type fluxCondition struct {
	condition
	Generation int64 `json:"observedGeneration"`
}

func fluxFields(more ...[]string) []string {
	return slices.Concat(conditionFields(), slices.Concat(more...),
		under("spec", "suspend", "timeout", "dependsOn.name", "dependsOn.namespace"),
		under("status", "observedGeneration", "conditions.observedGeneration"))
}

// current returns a condition, unless it tells of an earlier generation.
func (s fluxStatus) current(conditionType string, generation int64) condition {
	for _, c := range s.Conditions {
		if c.Type == conditionType && (c.Generation == 0 || c.Generation >= generation) {
			c.Message = syncMessage(c.Message)
			return c.condition
		}
	}
	return condition{}
}

// clean removes from the messages the credentials that a URL may hold.
func (s fluxStatus) clean() {
	for i := range s.Conditions {
		s.Conditions[i].Message = syncMessage(s.Conditions[i].Message)
	}
}

// fluxState is what is kept of any Flux object.
type fluxState struct {
	meta
	generation   int64
	dependencies []ref
	ready        condition
	// failure is the error of the last attempt. It stays while that is retried.
	failure condition
	// behind is set while the present spec has not been seen through.
	behind, suspended, stalled bool
	// patient is set if its timeout allows an attempt to take long.
	patient bool
}

type fluxRecord interface {
	record
	flux() *fluxState
}

func (f *fluxState) flux() *fluxState { return f }

func readFlux(kind string, m *metav1.ObjectMeta, spec fluxSpec, status fluxStatus) fluxState {
	f := fluxState{
		meta: readMeta(m), generation: m.Generation, suspended: spec.Suspend, patient: isLong(spec.Timeout),
		ready:   status.current("Ready", m.Generation),
		stalled: status.current("Stalled", m.Generation).Status == corev1.ConditionTrue,
	}
	f.behind = status.ObservedGeneration < m.Generation && (status.ObservedGeneration != 0 || f.ready.Status != corev1.ConditionTrue)
	if f.ready.Status == corev1.ConditionFalse && f.ready.Reason != reasonAwaitsDependency {
		f.failure = f.ready
	}
	for _, d := range spec.DependsOn {
		f.dependencies = append(f.dependencies, ref{kind, cmp.Or(d.Namespace, m.Namespace), d.Name})
	}
	return f
}

// isLong reports whether a wait of that length could be taken for a stall.
func isLong(duration string) bool {
	d, err := time.ParseDuration(duration)
	return err == nil && d > 5*time.Minute
}

// keepFailure holds on to an error while Flux tries again, since each attempt begins by clearing it.
func (f *fluxState) keepFailure(previous *fluxState) {
	if f.ready.Status == corev1.ConditionUnknown && f.generation == previous.generation && f.created == previous.created {
		f.failure = previous.failure
	}
}

// assess reads the Ready condition. source is what the object fetches from, if anything.
func (f *fluxState) assess(v *view, r *model.Resource, s *syncState, source ref) {
	// Each dependency that is ready is a step, and an attempt is the last.
	s.step = int64(len(f.dependencies))
	switch {
	case f.failure.Status != "":
		s.fail(model.Stalled, f.failure.Reason, f.failure.Message)
		if f.stalled {
			s.problem.Class = model.Definite
		}
		if source.name != "" && slices.Contains([]string{"ArtifactFailed", "SourceNotReady", "SourceUnavailable"}, f.failure.Reason) {
			r.DependsOn = append(r.DependsOn, v.id(source))
		}
	case f.ready.Status == corev1.ConditionFalse:
		s.await(model.Stalled, f.ready.Reason, f.ready.Message)
		r.DependsOn, r.OwnFault = append(r.DependsOn, v.ids(f.dependencies)...), true
		for _, at := range f.dependencies {
			if d, ok := get[fluxRecord](v, at); !ok || d.flux().ready.Status != corev1.ConditionTrue {
				s.step, s.stepwise = s.step-1, s.stepwise || ok && !d.flux().suspended
			}
		}
		return
	case f.ready.Status == corev1.ConditionUnknown:
		s.await(model.Stalled, "Progressing", withDetail("Flux has not finished", f.ready.Message))
		if f.patient {
			s.problem.Class = model.Slow
		}
	default:
		return
	}
	s.step++
}

func (f *fluxState) resource(v *view, at ref) *model.Resource {
	r := v.resource(at, f.meta)
	if f.suspended {
		r.Deliberate = cmp.Or(r.Deliberate, "suspended")
	}
	return r
}

// follow gives a resource the source that it applies, and returns the revision that waits there, if known.
func (f *fluxState) follow(v *view, r *model.Resource, at ref, applied string) (offered string) {
	asked, repository := f.write, ""
	if source, ok := get[*fluxSource](v, at); ok {
		offered, repository = source.revision, source.url
		asked = later(asked, write{"source-controller", "fetch", source.fetched})
	}
	r.Source, r.LastWrite = &model.Source{Repository: repository, Applied: applied, Asked: asked.at.time()}, asked.attribution()
	return offered
}
