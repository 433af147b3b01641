package translate

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/watcherd/watcherd/model"
)

const (
	kindArgoRollout = "Rollout"
	argoHashLabel   = "rollouts-pod-template-hash"
)

type argoRolloutObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Replicas        *int32                 `json:"replicas"`
		MinReadySeconds int32                  `json:"minReadySeconds"`
		Paused          bool                   `json:"paused"`
		Selector        metav1.LabelSelector   `json:"selector"`
		Template        corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
	Status struct {
		// ObservedGeneration is a number in a string, and in old versions a hash.
		ObservedGeneration intstr.IntOrString `json:"observedGeneration"`
		Replicas           int                `json:"replicas"`
		ReadyReplicas      int                `json:"readyReplicas"`
		Abort              bool               `json:"abort"`
		Phase              string             `json:"phase"`
		Message            string             `json:"message"`
		CurrentPodHash     string             `json:"currentPodHash"`
		StableRS           string             `json:"stableRS"`
		Conditions         []condition        `json:"conditions"`
		PauseConditions    []struct {
			Reason string `json:"reason"`
		} `json:"pauseConditions"`
	} `json:"status"`
}

type argoRollout struct {
	workloadSpec
	paused, aborted      bool
	phase, message       string
	current, stable      string
	pods, ready          int
	progressing, invalid condition
	// behind is set when the status describes an earlier spec.
	behind bool
	// inconclusive is set when it has paused itself, because an analysis or experiment gave no answer.
	inconclusive bool
}

func argoRolloutKind() *Kind {
	return &Kind{
		Name: kindArgoRollout, APIVersion: "argoproj.io/v1alpha1", Resource: "rollouts", Custom: true,
		fields: slices.Concat(workloadFields("spec.paused", "spec.selector.matchLabels.*"), conditionFields(),
			under("status", "replicas", "readyReplicas", "abort", "phase", "message", "currentPodHash", "stableRS", "pauseConditions.reason")),
		reader: readerOf[argoRolloutObject]{record: readArgoRollout, clean: func(o *argoRolloutObject) { cleanWorkload(&o.ObjectMeta, &o.Spec.Template) }},
		judge:  judgeArgoRollout,
	}
}

func readArgoRollout(o *argoRolloutObject) record {
	r := &argoRollout{
		workloadSpec: readWorkload(&o.ObjectMeta, &o.Spec.Template, o.Spec.Replicas, o.Spec.MinReadySeconds),
		paused:       o.Spec.Paused || len(o.Status.PauseConditions) > 0 || o.Status.Phase == "Paused",
		aborted:      o.Status.Abort,
		phase:        o.Status.Phase, message: stableText(o.Status.Message),
		current: o.Status.CurrentPodHash, stable: o.Status.StableRS,
		pods: o.Status.Replicas, ready: o.Status.ReadyReplicas,
		progressing: findCondition(o.Status.Conditions, "Progressing"), invalid: findCondition(o.Status.Conditions, "InvalidSpec"),
	}
	observed := int64(o.Status.ObservedGeneration.IntValue())
	r.behind = observed > 0 && observed < o.Generation
	r.anyReady, r.worked = r.ready > 0, !r.behind && r.phase == "Healthy"
	for _, pause := range o.Status.PauseConditions {
		r.inconclusive = r.inconclusive || strings.HasPrefix(pause.Reason, "Inconclusive") && !o.Spec.Paused
	}
	// With a workloadRef the template is in another object, so the selector stands in for its labels.
	r.template.labels = cmp.Or(r.template.labels, newLabelSet(o.Spec.Selector.MatchLabels))
	return r
}

func (r *argoRollout) shortfall(v *view, at ref) shortfall { return v.shortOfSets(at, r.pods, r.ready) }

// untried says why the controller is not acting on the present spec, or is nil. Its hashes then tell of the spec before.
func (r *argoRollout) untried() *syncState {
	var s syncState
	switch {
	case r.behind:
		s.neverAttempted("argo-rollouts", "its latest spec")
	case r.invalid.Status == corev1.ConditionTrue:
		s.fail(model.Definite, r.invalid.Type, cmp.Or(r.invalid.Message, r.message))
	default:
		return nil
	}
	return &s
}

func judgeArgoRollout(v *view, at ref) *model.Resource {
	resource := judgeWorkload(v, at)
	// With no new image to wait for, the rollout does not show it.
	if r, ok := get[*argoRollout](v, at); ok && (resource.Rollout.Finished || resource.Rollout.Problem == nil) {
		if untried := r.untried(); untried != nil {
			resource.Condition = untried.condition()
		}
	}
	return resource
}

func (r *argoRollout) assess(v *view, at ref) assessment {
	sets := v.replicaSetsOf(at)
	wanted := slices.IndexFunc(sets, func(set found[*replicaSet]) bool {
		return set.is.argoHash == r.current || set.name == at.name+"-"+r.current
	})
	if untried := r.untried(); untried != nil && wanted >= 0 && r.template.images != "" && r.template.images != sets[wanted].is.images {
		a := v.assessReplicaSets(&r.workloadSpec, sets, -1)
		a.problem, a.awaited = untried.problem, false
		return a
	}
	promoted := r.current != "" && r.current == r.stable
	if promoted && wanted >= 0 {
		// Older ReplicaSets linger for a scale-down delay, with no traffic.
		sets, wanted = sets[wanted:wanted+1], 0
	}
	a := v.assessReplicaSets(&r.workloadSpec, sets, wanted)
	if len(sets) == 0 {
		a.rollout.Complete = promoted && (r.phase == "Healthy" || r.aborted)
		a.rollout.Wanted.ID = cmp.Or(r.current, a.rollout.Wanted.ID)
		if r.stable != "" && !promoted {
			a.rollout.Older = []model.Version{{ID: r.stable, Label: "revision " + r.stable}}
		}
	}
	a.rollout.Finished = promoted && (r.aborted || r.progressing.Reason == reasonRolledOut)

	switch {
	case r.aborted && !promoted:
		a.rollout.Complete, a.deliberate = false, noIntent
		a.diagnosis = diagnosis{problem: &model.Problem{
			Class: model.Definite, Code: "RolloutAborted",
			Message: withDetail("the rollout was aborted", cmp.Or(r.message, r.progressing.Message)),
			// This does what `kubectl argo rollouts retry` does, without the plugin.
			Fix: v.kubectl(at.namespace, "patch", "rollout", at.name, "--subresource=status", "--type=merge",
				"-p", `{"status":{"abort":false}}`),
		}}
	case r.invalid.Status == corev1.ConditionTrue:
		if !a.definite() {
			a.diagnosis = diagnosis{problem: r.untried().problem}
		}
	case r.inconclusive:
		a.rollout.Complete, a.deliberate = false, noIntent
		if !a.definite() {
			a.diagnosis = diagnosis{problem: &model.Problem{
				Class: model.Approval, Code: "AnalysisInconclusive",
				Message: "its analysis was inconclusive, so it has paused itself until someone promotes or aborts it",
				Fix:     v.kubectl(at.namespace, "get", "analysisruns,experiments", "-l", argoHashLabel+"="+r.current),
			}}
		}
	case r.paused:
		a.deliberate = paused
	case (r.phase == "Degraded" || r.progressing.Reason == reasonTimedOut) && !promoted:
		a.markFailed(condition{Reason: cmp.Or(r.progressing.Reason, r.phase), Message: cmp.Or(r.message, r.progressing.Message)}, v.describe(at))
	case !promoted && wanted >= 0 && a.problem == nil && a.rollout.Ready >= sets[wanted].is.replicas:
		a.deliberate = betweenSteps
	case v.withheld(kindReplicaSet):
		a.doubtReplicaSets()
	}
	return a
}
