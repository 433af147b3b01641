package translate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

// namesakeLikeness is the score for having the Service's name. A misspelt label scores one.
const namesakeLikeness = 2

// nearMiss is a workload, or a pod with none, that has all the labels of a selector but one.
type nearMiss struct {
	candidate
	missState
	// key is the label that fails; hasKey says whether it is there with another value.
	key    string
	hasKey bool
	// otherKey has the value that the selector wants under key, if any does.
	otherKey string
	// likeness scores how well a name or a spelling shows that the Service is meant for it.
	likeness int
	// hasSibling is set when it serves behind a Service whose selector differs only in the value of key.
	hasSibling bool
	// conclusive is set when the selector is surely wrong, and not just for a slot or role that no pod has now.
	conclusive bool
	// taken is set when nothing shows a likeness, and another Service selects it.
	taken bool
}

// missState is what a Service needs to know of its near miss.
type missState struct {
	write   write
	idle    intent
	running bool
}

// missStateOf is a question, since many Services may have one workload as their nearest miss.
type missStateOf ref

func (q missStateOf) Answer(v *view) missState {
	w, ok := get[workload](v, ref(q))
	if !ok {
		return missState{}
	}
	a := w.assess(v, ref(q))
	return missState{
		write: w.common().write, idle: a.idle,
		running: a.rollout.Ready > 0 || len(a.rollout.Older) > 0,
	}
}

// isStarting asks whether a workload is coming up. It is kept apart from the missState, since it changes often.
type isStarting ref

func (q isStarting) Answer(v *view) bool {
	w, ok := get[workload](v, ref(q))
	if !ok {
		return false
	}
	a := w.assess(v, ref(q))
	return a.idle == noIntent && !a.rollout.Complete && !a.definite()
}

// nearestMiss returns what the Service was most likely meant to select, or nil.
func (e *emptyService) nearestMiss() *nearMiss {
	misses := e.compareAll(e.workloadCandidates())
	if len(misses) == 0 {
		misses = e.compareAll(e.podCandidates())
	}
	if len(misses) == 0 {
		return nil
	}
	miss := slices.MinFunc(misses, func(a, b *nearMiss) int {
		return cmp.Or(cmp.Compare(b.rank(), a.rank()), compareRefs(a.ref, b.ref))
	})
	if miss.kind == kindPod {
		miss.running = true
	} else {
		miss.missState = ask(e.view, missStateOf(miss.ref))
	}
	held := e.holdersOf(miss)
	_, miss.hasSibling = held[behindSibling]
	// A label that no template has is given to pods as they run, as a leader's is.
	isRole := len(held) > 0 && (miss.kind == kindPod || !miss.hasKey) && (miss.likeness == 0 || miss.hasSibling && !miss.hasKey)
	mayBeIdle := !e.routed() && (miss.hasSibling || e.service.headless)
	miss.conclusive = miss.idle == noIntent && !isRole && !mayBeIdle
	return miss
}

func (m *nearMiss) rank() int {
	rank := 4 * m.likeness
	if !m.stopped {
		rank += 2
	}
	if !m.taken {
		rank++
	}
	return rank
}

// isSuccessor reports whether the Service seems meant for it even though the workload that it had is deleted.
func (m *nearMiss) isSuccessor(service ref) bool {
	nextVersion := m.hasKey && namesAVersion(m.key) && !m.taken && extends(m.name, service.name)
	return m.conclusive && (m.likeness > 0 || nextVersion)
}

// holder is the sort of Service that selects a pod.
type holder uint8

const (
	behindSibling holder = iota
	behindAnother
)

// holdersOf finds what selects those of a near miss's pods that have the failing label with another value.
func (e *emptyService) holdersOf(miss *nearMiss) map[holder]struct{} {
	if miss.labels == "" {
		return nil
	}
	return askSummary(e.view, e.labelTopic(indexPodLabels, e.at.namespace, miss.labels),
		holders{labels: miss.labels, selector: e.service.selector, key: miss.key})
}

type holders struct {
	distinct
	labels, selector labelSet
	key              string
}

func (h holders) Classify(v *view, p found[*pod]) (holder, struct{}, bool) {
	labels := p.is.labels()
	value, given := labels.lookup(h.key)
	if !given || !h.labels.selects(labels) {
		return 0, struct{}{}, false
	}
	sibling := h.selector.with(label{h.key, value})
	if p.is.serving() && sibling.selects(labels) && v.populated(topic{indexSelectors, ref{namespace: p.namespace, name: string(sibling)}}) {
		return behindSibling, struct{}{}, true
	}
	return behindAnother, struct{}{}, v.selectedByAService(p.namespace, labels)
}

func (e *emptyService) compareAll(candidates []candidate) []*nearMiss {
	var misses []*nearMiss
	for _, c := range candidates {
		if miss := e.compare(c); miss != nil {
			misses = append(misses, miss)
		}
	}
	return misses
}

// compare returns nil if the candidate is no near miss. What it accepts, service_candidates.go must find.
func (e *emptyService) compare(c candidate) *nearMiss {
	at, labels := c.ref, c.labels
	selector := e.service.selector
	keys := selector.misses(labels)
	namesake := stem(at.name) == stem(e.at.name)
	if len(keys) == 0 || len(keys) > 1 && !namesake {
		return nil
	}
	miss := &nearMiss{candidate: c, key: keys[0]}
	want := selector.value(miss.key)
	got, hasKey := labels.lookup(miss.key)
	miss.hasKey = hasKey
	alone := selector.size() == 1
	for key, value := range labels.all() {
		if _, selected := selector.lookup(key); !hasKey && !selected && value == want && miss.otherKey == "" {
			miss.otherKey = key
		}
	}
	if namesake {
		miss.likeness += namesakeLikeness
	}
	if hasKey && misspelt(want, got) || miss.otherKey != "" && (alone || misspelt(miss.key, miss.otherKey)) {
		miss.likeness++
	}
	if miss.likeness > 0 {
		return miss
	}
	akin := extends(at.name, e.at.name) || hasKey && extends(want, got)
	miss.taken = e.selectedByAService(e.at.namespace, labels)
	switch {
	case alone && (!akin || miss.taken):
		// Every workload fails a selector of one label on just that label.
		return nil
	case miss.taken && hasKey && namesTheApplication(miss.key) && !extends(want, got):
		// The parts of one release share every label but this one.
		return nil
	}
	return miss
}

func namesTheApplication(key string) bool {
	return slices.Contains([]string{"app", "k8s-app", "name", "component", "service"}, key[strings.LastIndex(key, "/")+1:])
}

func namesAVersion(key string) bool {
	return slices.Contains([]string{"version", "slot", "color", "colour", "track", "release"}, key[strings.LastIndex(key, "/")+1:])
}

// kindEndings are the suffixes that only say what kind of object has the name.
func kindEndings() []string {
	return []string{"-service", "-svc", "-deployment", "-deploy", "-statefulset", "-daemonset"}
}

// stem returns a name without its kind's suffix.
func stem(name string) string {
	for _, ending := range kindEndings() {
		if rest, ok := strings.CutSuffix(name, ending); ok {
			return rest
		}
	}
	return name
}

// missesItsNamesake reports whether a running workload has the Service's name and not its labels.
func (e *emptyService) missesItsNamesake() bool {
	miss := e.nearestMiss()
	return miss != nil && miss.likeness >= namesakeLikeness && miss.idle == noIntent
}

func (m *nearMiss) problem(e *emptyService) *model.Problem {
	selector := e.service.selector
	// In a merge patch, null removes a key.
	patch := map[string]*string{}
	var wanted, actual []string
	for _, key := range selector.misses(m.labels) {
		want := selector.value(key)
		wanted = append(wanted, key+"="+want)
		got, ok := m.labels.lookup(key)
		switch {
		case ok:
			actual, patch[key] = append(actual, key+"="+got), &got
		case key == m.key && m.otherKey != "":
			actual, patch[key], patch[m.otherKey] = append(actual, m.otherKey+"="+want), nil, &want
		default:
			actual, patch[key] = append(actual, "no label "+key), nil
		}
	}
	problem := &model.Problem{
		Code: "SelectorMismatch",
		Message: fmt.Sprintf("the selector asks for %s, but %s %s, the nearest match, has %s",
			strings.Join(wanted, " and "), m.kind, m.name, strings.Join(actual, " and ")),
		Fix: e.edit(e.at),
	}
	if m.hasSibling {
		problem.Message += "; another Service selects that"
	}
	removed := 0
	for _, value := range patch {
		if value == nil {
			removed++
		}
	}
	keepsALabel := len(patch) > removed || removed < len(selector.asMap())
	if labels, err := json.Marshal(patch); err == nil && keepsALabel && m.conclusive && !m.hasSibling {
		problem.Fix = e.kubectl(e.at.namespace, "patch", "service", e.at.name, "--type=merge",
			"-p", `{"spec":{"selector":`+string(labels)+`}}`)
	}
	return problem
}
