package translate

import (
	"maps"
	"slices"
	"strings"
)

const (
	// indexStems files a workload under the [stem] of its name, and indexShortenings under each of its [shortenings].
	indexStems       = "stems"
	indexShortenings = "shortenings"
)

// candidate is a workload or a serving pod that a Service may have been meant to select.
// A namespace may have thousands, so only those that could be the nearest miss are looked up.
type candidate struct {
	ref
	labels  labelSet
	stopped bool
}

func candidateOf(r found[labelled]) (candidate, bool) {
	c := candidate{ref: r.ref, labels: r.is.podLabels()}
	switch is := r.is.(type) {
	case *pod:
		return c, is.serving() && !is.ofJob()
	case workload:
		c.stopped = is.common().replicas == 0
	}
	return c, true
}

func (e *emptyService) workloadCandidates() []candidate {
	candidates := append(e.candidatesByLabel(indexTemplateLabels), e.namesakesOf(e.at.name)...)
	if e.service.selector.size() == 1 {
		for _, name := range shortenings(e.at.name) {
			candidates = append(candidates, e.namesakesOf(name)...)
		}
		longer := topic{indexShortenings, ref{namespace: e.at.namespace, name: e.at.name}}
		candidates = slices.AppendSeq(candidates, maps.Values(askSummary(e.view, longer, firstCandidates{})))
	}
	return candidates
}

func (e *emptyService) namesakesOf(name string) []candidate {
	named := topic{indexStems, ref{namespace: e.at.namespace, name: stem(name)}}
	return slices.Collect(maps.Keys(askSummary(e.view, named, everyCandidate{})))
}

// podCandidates returns pods that have some of the selector's labels, but not all.
func (e *emptyService) podCandidates() []candidate {
	selector := e.service.selector
	if selector.size() < 2 {
		return nil
	}
	candidates := e.candidatesByLabel(indexPodLabels)
	for _, ending := range append(kindEndings(), "") {
		at := ref{kindPod, e.at.namespace, stem(e.at.name) + ending}
		if p, ok := get[labelled](e.view, at); ok && len(selector.misses(p.podLabels())) < selector.size() {
			if c, ok := candidateOf(found[labelled]{at, p}); ok {
				candidates = append(candidates, c)
			}
		}
	}
	return candidates
}

// candidatesByLabel tries the selector with each label left out, and with each look-alike in its place.
func (e *emptyService) candidatesByLabel(index string) []candidate {
	var candidates []candidate
	search := func(s firstCandidates) {
		t := e.labelTopic(index, e.at.namespace, s.selector)
		candidates = slices.AppendSeq(candidates, maps.Values(askSummary(e.view, t, s)))
	}
	for key, value := range e.service.selector.all() {
		rest := e.service.selector.without(key)
		if slices.ContainsFunc(rest.topics(index, e.at.namespace), func(t topic) bool { return !e.populated(t) }) {
			continue
		}
		if rest != "" && namesTheApplication(key) {
			search(firstCandidates{selector: rest, key: key, skipOtherApplications: true})
		} else if rest != "" {
			search(firstCandidates{selector: rest})
		}
		for _, alike := range ask(e.view, lookAlikes{labelledIn(index, e.at.namespace), label{key, value}}) {
			if _, selected := rest.lookup(alike.key); !selected {
				search(firstCandidates{selector: rest.with(alike), key: key})
			}
		}
	}
	return candidates
}

// firstCandidates finds the candidates that a selector selects, and keeps the first by name for each [tieBreak].
type firstCandidates struct {
	selector labelSet
	// key is the label that they fail on. It is set only if it matters whether they have that key.
	key string
	// skipOtherApplications leaves out those that have the key and a Service of their own.
	skipOtherApplications bool
}

// tieBreak ranks candidates that resemble the selector equally.
type tieBreak struct{ stopped, taken, hasKey bool }

func (f firstCandidates) Classify(v *view, r found[labelled]) (tieBreak, candidate, bool) {
	c, ok := candidateOf(r)
	if !ok || !f.selector.selects(c.labels) {
		return tieBreak{}, c, false
	}
	s := tieBreak{stopped: c.stopped, taken: v.selectedByAService(c.namespace, c.labels)}
	_, s.hasKey = c.labels.lookup(f.key)
	return s, c, !f.skipOtherApplications || !s.taken || !s.hasKey
}

func (firstCandidates) Combine(a, b candidate) candidate {
	if compareRefs(b.ref, a.ref) < 0 {
		return b
	}
	return a
}

type everyCandidate struct{ distinct }

func (everyCandidate) Classify(_ *view, r found[labelled]) (candidate, struct{}, bool) {
	c, ok := candidateOf(r)
	return c, struct{}{}, ok
}

// selectedByAService reports whether any Service selects these labels. It walks the
// selectors as a trie, so its cost does not grow with the number of Services.
func (v *view) selectedByAService(namespace string, labels labelSet) bool {
	var completes func(begun, rest string) bool
	completes = func(begun, rest string) bool {
		for line := range strings.Lines(rest) {
			rest = rest[len(line):]
			at := ref{namespace: namespace, name: begun + line}
			if v.populated(topic{indexSelectors, at}) || v.populated(topic{indexSelectorStarts, at}) && completes(at.name, rest) {
				return true
			}
		}
		return false
	}
	return completes("", string(labels))
}
