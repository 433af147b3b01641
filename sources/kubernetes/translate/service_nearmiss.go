package translate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/watcherd/watcherd/model"
)

// namesakeLikeness is what a shared name counts for. A slip of spelling counts for one.
const namesakeLikeness = 2

// nearMiss is a workload, or a pod with none, that has all the labels of a selector but one.
type nearMiss struct {
	ref
	labels labelSet
	write  write
	idle   string
	// key is the label that fails; hasKey says whether it is there with another value.
	key    string
	hasKey bool
	// otherKey has the value that the selector wants under key, if any does.
	otherKey string
	// likeness is set when a name or a spelling shows that this is what the Service is for.
	likeness int
	// telling is unset when the Service may just as well be for a role that no pod has now.
	telling                    bool
	stopped, running, starting bool
	// taken is set when nothing shows a likeness, and another Service selects it.
	taken bool
}

// nearestMiss returns what the Service was most likely meant to select, or nil.
func (e *emptyService) nearestMiss() *nearMiss {
	var misses []*nearMiss
	for _, w := range unsorted[workload](e.view, topic{indexTemplates, ref{namespace: e.at.namespace}}) {
		if miss := e.compare(w.ref, w.is.common().template.labels); miss != nil {
			// The topic tells only of labels, so the rest is read through the object.
			current, _ := get[workload](e.view, w.ref)
			miss.stopped = current.common().replicas == 0
			misses = append(misses, miss)
		}
	}
	if len(misses) == 0 {
		misses = e.missedPods()
	}
	if len(misses) == 0 {
		return nil
	}
	miss := slices.MinFunc(misses, func(a, b *nearMiss) int {
		return cmp.Or(cmp.Compare(b.rank(), a.rank()), compareRefs(a.ref, b.ref))
	})
	if w, ok := get[workload](e.view, miss.ref); ok {
		a := w.assess(e.view, miss.ref)
		miss.write, miss.idle = w.common().write, a.idle
		miss.running = a.rollout.Ready > 0 || len(a.rollout.Older) > 0
		miss.starting = a.idle == "" && !a.rollout.Complete && !a.definite()
	}
	miss.telling = miss.idle == "" && (miss.likeness > 0 || !e.isRole(miss))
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

// isRole reports whether the label that fails is one that pods are given as
// they run, as a leader is, and another Service takes them as they are now.
func (e *emptyService) isRole(miss *nearMiss) bool {
	if miss.kind == kindPod || miss.labels == "" {
		return miss.hasKey && e.selectedByAnother(miss.labels)
	}
	return !miss.hasKey && slices.ContainsFunc(e.selectPods(e.at.namespace, miss.labels), func(p found[*pod]) bool {
		_, given := p.is.labels().lookup(miss.key)
		return given && e.selectedByAnother(p.is.labels())
	})
}

// missedPods looks among the pods of no known workload. One that fails on a
// single label is in one of any two of the selector's topics.
func (e *emptyService) missedPods() []*nearMiss {
	topics := e.labelTopics(indexPodLabels, e.at.namespace, e.service.selector)
	if len(topics) < 2 {
		return nil
	}
	var misses []*nearMiss
	for _, t := range topics[:2] {
		for _, p := range pods(unsorted[*pod](e.view, t)).where((*pod).serving) {
			miss := e.compare(p.ref, p.is.labels())
			if miss == nil || p.is.ofJob() {
				continue
			}
			miss.running = true
			misses = append(misses, miss)
		}
	}
	return misses
}

func (e *emptyService) compare(at ref, labels labelSet) *nearMiss {
	selector := e.service.selector
	keys := selector.misses(labels)
	namesake := stem(at.name) == stem(e.at.name)
	if len(keys) == 0 || len(keys) > 1 && !namesake {
		return nil
	}
	miss := &nearMiss{ref: at, labels: labels, key: keys[0]}
	want := selector.value(miss.key)
	got, hasKey := labels.lookup(miss.key)
	miss.hasKey = hasKey
	alone := strings.Count(string(selector), "\n") == 1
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
	miss.taken = e.selectedByAnother(labels)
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

// stem drops an ending that only says what kind of object has the name.
func stem(name string) string {
	for _, ending := range []string{"-service", "-svc", "-deployment", "-deploy", "-statefulset", "-daemonset"} {
		if rest, ok := strings.CutSuffix(name, ending); ok {
			return rest
		}
	}
	return name
}

// missesItsNamesake reports whether a running workload has the Service's name and not its labels.
func (e *emptyService) missesItsNamesake() bool {
	miss := e.nearestMiss()
	return miss != nil && miss.likeness >= namesakeLikeness && miss.idle == ""
}

// extends reports whether one name is the other with a word added, as api-server is to api.
func extends(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	return strings.HasPrefix(a, b+"-") || strings.HasSuffix(a, "-"+b)
}

// misspelt reports whether two words differ by a slip, and not by a number as shard-1 and shard-2 do.
func misspelt(a, b string) bool {
	const digits = "0123456789"
	if strings.TrimRight(a, digits) == strings.TrimRight(b, digits) {
		return false
	}
	shorter := min(len(a), len(b))
	return strings.EqualFold(a, b) || levenshtein.ComputeDistance(a, b) <= min(shorter/3, 2)
}

func (e *emptyService) selectedByAnother(labels labelSet) bool {
	for _, t := range labels.topics(indexSelectors, e.at.namespace) {
		for _, s := range unsorted[*service](e.view, t) {
			if s.is.selector.selects(labels) {
				return true
			}
		}
	}
	return false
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
		Fix: e.kubectl(e.at.namespace, "edit", "service", e.at.name),
	}
	removed := 0
	for _, value := range patch {
		if value == nil {
			removed++
		}
	}
	keepsALabel := len(patch) > removed || removed < len(selector.asMap())
	if labels, err := json.Marshal(patch); err == nil && keepsALabel && m.telling {
		problem.Fix = e.kubectl(e.at.namespace, "patch", "service", e.at.name, "--type=merge",
			"-p", `{"spec":{"selector":`+string(labels)+`}}`)
	}
	return problem
}
