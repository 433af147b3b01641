package translate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/watcherd/watcherd/model"
)

const kindAutoscaler = "HorizontalPodAutoscaler"

type autoscaler struct {
	meta
	target ref
	// reason and message are those of the condition that keeps it from scaling, if one does.
	reason, message string
	since           instant
	// blind is set if that is for want of metrics.
	blind bool
	// disabled is set while its target is at zero.
	disabled bool
}

func autoscalerKind() *Kind {
	return &Kind{
		Name: kindAutoscaler, APIVersion: "autoscaling/v2", Resource: "horizontalpodautoscalers", Protobuf: autoscalingv2.AddToScheme,
		fields: slices.Concat(conditionFields(), under("spec.scaleTargetRef", "apiVersion", "kind", "name"), []string{"status.conditions.lastTransitionTime"}),
		reader: readerOf[autoscalingv2.HorizontalPodAutoscaler]{record: readAutoscaler},
		judge:  judgeAutoscaler,
	}
}

// sampledPod is the pod that the controller happened to look at first.
var sampledPod = regexp.MustCompile(` of Pod \S+`)

func readAutoscaler(h *autoscalingv2.HorizontalPodAutoscaler) record {
	target := h.Spec.ScaleTargetRef
	r := &autoscaler{
		meta:   readMeta(&h.ObjectMeta),
		target: ref{shared(KindKey(target.APIVersion, target.Kind)), shared(h.Namespace), target.Name},
	}
	// While it cannot find its target, what ScalingActive says is out of date.
	for _, wanted := range []autoscalingv2.HorizontalPodAutoscalerConditionType{autoscalingv2.AbleToScale, autoscalingv2.ScalingActive} {
		for _, c := range h.Status.Conditions {
			if c.Type != wanted || c.Status != corev1.ConditionFalse || strings.HasPrefix(c.Reason, "Backoff") {
				continue
			}
			r.reason, r.message, r.since = c.Reason, sampledPod.ReplaceAllString(stableText(c.Message), ""), instantOf(c.LastTransitionTime)
			r.disabled, r.blind = c.Reason == "ScalingDisabled", wanted == autoscalingv2.ScalingActive
			return r
		}
	}
	return r
}

func (*autoscaler) topics(ref) []topic { return nil }

var metricsAPIDown = regexp.MustCompile(`the server (?:is currently unable to handle the request|could not find the requested resource) ` +
	`\(get \S*?((?:custom\.|external\.)?metrics\.k8s\.io)`)

func judgeAutoscaler(v *view, at ref) *model.Resource {
	h, ok := get[*autoscaler](v, at)
	if !ok {
		return nil
	}
	r := v.resource(at, h.meta)
	r.Condition = &model.Condition{}
	if h.disabled {
		r.Deliberate = cmp.Or(r.Deliberate, "its target is "+scaledToZero.String())
	}
	if h.reason == "" || h.disabled {
		return r
	}
	problem := &model.Problem{Code: h.reason, Message: cmp.Or(h.message, h.reason), Since: h.since.time()}
	r.Condition = conditionFrom(problem)
	var causes []ref
	if owner := h.ancestry().owner; owner.name != "" {
		causes = append(causes, owner)
	}
	if api := metricsAPIDown.FindStringSubmatch(h.message); api != nil {
		problem.Failing = model.Evidence{Kind: "metrics API", Name: api[1]}
		causes = append(causes, v.servicesOfAPI(api[1])...)
	} else if w, ok := get[workload](v, h.target); ok && h.blind {
		switch a := w.assess(v, h.target); {
		case a.idle != noIntent:
			r.Deliberate = cmp.Or(r.Deliberate, "its target is "+a.idle.String())
		case a.rollout.Ready == 0 && len(a.rollout.Older) == 0:
			// Pods that do not run have no metrics, and their workload tells of that.
			r.Deliberate = cmp.Or(r.Deliberate, "its target has no ready pod to measure")
		}
	}
	r.DependsOn = v.ids(causes)
	return r
}

// servicesOfAPI returns the Services behind a group of metrics APIs.
func (v *view) servicesOfAPI(group string) []ref {
	var services []ref
	for _, version := range []string{"v1", "v1beta1", "v1beta2"} {
		if api, ok := get[*router](v, ref{kind: "APIService", name: version + "." + group}); ok {
			services = append(services, api.routes[0].service)
		}
	}
	return services
}
