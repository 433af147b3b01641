package translate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

const (
	// indexRejected holds the pods that a kubelet refused or evicted, and the Events that
	// say so, by the start of the pods' names. Some controllers delete such a pod at once.
	indexRejected = "rejected"
	reasonEvicted = "Evicted"
	// replacedWithin is the longest from one pod's creation or end to the creation of the next, in seconds.
	replacedWithin = 600
)

// rejection is a kubelet's reason for refusing or evicting a pod.
type rejection struct {
	reason, message string
	// at is when it happened, or else when the pod was created.
	at instant
}

// rejecter is a record that tells of a rejection.
type rejecter interface {
	record
	rejection() rejection
}

func (p *pod) rejection() rejection   { return rejection{p.trouble.code, p.trouble.detail, p.created} }
func (e *event) rejection() rejection { return rejection{e.reason, e.message, e.at} }

// isRejection leaves out the reasons for which any pod may end, such as its node shutting down.
func isRejection(reason string) bool {
	return strings.HasPrefix(reason, "OutOf") || slices.Contains([]string{
		reasonEvicted, "SysctlForbidden", "UnexpectedAdmissionError", "TopologyAffinityError", "SMTAlignmentError",
		"AppArmor", "NodeAffinity", "PodOSNotSupported",
	}, reason)
}

var usageFigures = regexp.MustCompile(` (Threshold quantity: |Container \S+ was using ).*|, used: \d+`)

// rejectionText drops the figures that differ from pod to pod.
func rejectionText(message string) string {
	return usageFigures.ReplaceAllString(stableText(message), "")
}

// overLimit reports whether the pod was evicted for its own limits, and not for its node's sake.
func (r rejection) overLimit() bool {
	return r.reason == reasonEvicted && strings.Contains(r.message, "limit")
}

func rejectionsOf(owner ref) topic {
	return topic{indexRejected, ref{kindPod, owner.namespace, owner.name + "-"}}
}

// lastRejections keeps the last three, the latest first. Pods and Events are kept apart, since both may tell of the same.
type lastRejections struct{}

func (lastRejections) Classify(_ *view, r found[rejecter]) (string, []rejection, bool) {
	return r.kind, []rejection{r.is.rejection()}, true
}

func (lastRejections) Combine(a, b []rejection) []rejection {
	all := slices.Concat(a, b)
	slices.SortFunc(all, func(x, y rejection) int {
		return cmp.Or(cmp.Compare(y.at, x.at), cmp.Compare(x.reason, y.reason), cmp.Compare(x.message, y.message))
	})
	return all[:min(len(all), crashLoopRestarts)]
}

func (v *view) rejections(owner ref) []rejection {
	byKind := summarize(v, rejectionsOf(owner), lastRejections{})
	if len(byKind[kindEvent]) > len(byKind[kindPod]) {
		return byKind[kindEvent]
	}
	return byKind[kindPod]
}

func (v *view) explainRejection(owner ref, r rejection) *model.Problem {
	what := "the kubelet keeps refusing its pods"
	if r.reason == reasonEvicted {
		what = "its pods keep being evicted"
	}
	return &model.Problem{
		Code: r.reason, Message: withDetail(what, r.message),
		Fix: v.kubectl(owner.namespace, "get", "events", "--field-selector", "reason="+r.reason),
	}
}

// diagnoseOwned is [view.diagnose] for an owner that is short of ready pods. If its pods keep being
// rejected, that is the reason, and not the state of the one that is on its way just now.
func (v *view) diagnoseOwned(owner ref, ps pods) diagnosis {
	d := v.diagnose(ps)
	waiting := ps.where((*pod).unready)
	if d.problem != nil && slices.Contains(setupFailures(), d.problem.Code) ||
		waiting.count(func(p *pod) bool { return p.evidence() > 0 || p.wasReady || v.onDeadNode(p) }) > 0 {
		return d
	}
	last := v.rejections(owner)
	if len(last) < 2 || ps.where((*pod).active).anyCreatedAfter(last[0].at+replacedWithin) ||
		len(waiting) == 0 && ps.where((*pod).active).anyCreatedAfter(last[0].at) {
		return d
	}
	return diagnosis{problem: v.explainRejection(owner, last[0])}
}

// repeatedEvictions explains pods that keep outgrowing their limits and being replaced, and says until when that counts.
func (v *view) repeatedEvictions(owner ref) (*model.Problem, instant) {
	last := v.rejections(owner)
	if len(last) < crashLoopRestarts || slices.ContainsFunc(last, func(r rejection) bool { return !r.overLimit() }) {
		return nil, 0
	}
	span := last[0].at - last[len(last)-1].at
	if span > crashWindow {
		return nil, 0
	}
	return v.explainRejection(owner, last[0]), last[0].at + min(2*span, crashWindow)
}
