package translate

import (
	"cmp"
	"reflect"
	"slices"
	"unique"
)

// ref names an object, or the resource made from it.
type ref struct{ kind, namespace, name string }

func compareRefs(a, b ref) int {
	return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
}

// shared returns a copy of the text that many records can point at.
func shared(text string) string { return unique.Make(text).Value() }

// topic is a group of records that a judge can ask for, such as the pods of one owner.
type topic struct {
	// index says what the group has in common. Each kind's file names its own.
	index string
	ref
}

const (
	// indexSelf is the topic of one object. It has readers, and needs no members.
	indexSelf = "self"
	// indexMentions holds the records that make a resource worth judging,
	// even if it has no object of its own.
	indexMentions = "mentions"
)

// record is what is kept of an object. It is never modified once stored.
type record interface {
	topics(at ref) []topic
}

// successor is a record that remembers something of the one it replaces.
type successor interface {
	succeed(previous record)
}

type entry struct {
	ref
	record record
	// listing is the number of the kind's listing in which it was last seen.
	listing uint32
}

// reading is the topics that a resource was last judged from.
type reading struct {
	subject ref
	topics  []topic
}

// store holds the records, and knows which resources read which of them.
type store struct {
	objects  map[ref]*entry
	members  map[topic]map[*entry]struct{}
	listing  map[string]uint32
	withheld map[string]bool
	pods     podCensus

	readers map[topic]map[*reading]struct{}
	reads   map[ref]*reading
	dirty   map[ref]bool
}

func newStore() *store {
	return &store{
		objects:  map[ref]*entry{},
		members:  map[topic]map[*entry]struct{}{},
		listing:  map[string]uint32{},
		withheld: map[string]bool{},
		readers:  map[topic]map[*reading]struct{}{},
		reads:    map[ref]*reading{},
		dirty:    map[ref]bool{},
	}
}

// set replaces an object's record, or with nil removes it. It reports whether anything changed.
func (s *store) set(at ref, next record) bool {
	e := s.objects[at]
	if e == nil {
		if next == nil {
			return false
		}
		e = &entry{ref: at}
		s.objects[at] = e
	}
	e.listing = s.listing[at.kind]
	previous := e.record
	if heir, ok := next.(successor); ok && previous != nil {
		heir.succeed(previous)
	}
	if reflect.DeepEqual(previous, next) {
		return false
	}
	e.record = next
	if next == nil {
		delete(s.objects, at)
	}
	s.refile(e, previous)
	s.touch(topic{indexSelf, at})
	if s.pods.replace(previous, next) {
		s.touch(topic{index: indexCensus})
	}
	return true
}

func (s *store) refile(e *entry, previous record) {
	var before, after []topic
	if previous != nil {
		before = previous.topics(e.ref)
	}
	if e.record != nil {
		after = e.record.topics(e.ref)
	}
	for _, t := range before {
		if !slices.Contains(after, t) {
			leave(s.members, t, e)
			s.touch(t)
		}
	}
	for _, t := range after {
		join(s.members, t, e)
		if t.index != indexTemplates || !sameTemplateLabels(previous, e.record) {
			s.touch(t)
		}
	}
}

func (s *store) touch(t topic) {
	if t.index == indexMentions {
		s.dirty[t.ref] = true
	}
	for r := range s.readers[t] {
		s.dirty[r.subject] = true
	}
}

func (s *store) mentioned(subject ref) bool {
	return len(s.members[topic{indexMentions, subject}]) > 0
}

// follow makes the topics the only ones whose changes have the subject judged again.
func (s *store) follow(subject ref, topics map[topic]bool) {
	r := cmp.Or(s.reads[subject], &reading{subject: subject})
	for _, t := range r.topics {
		if !topics[t] {
			leave(s.readers, t, r)
		}
	}
	if topics == nil {
		delete(s.reads, subject)
		return
	}
	r.topics = make([]topic, 0, len(topics))
	for t := range topics {
		r.topics = append(r.topics, t)
		join(s.readers, t, r)
	}
	s.reads[subject] = r
}

// unlisted returns the kind's objects that its present listing has not seen.
func (s *store) unlisted(kind string) []ref {
	var refs []ref
	current := s.listing[kind]
	for at, e := range s.objects {
		if at.kind == kind && e.listing != current {
			refs = append(refs, at)
		}
	}
	slices.SortFunc(refs, compareRefs)
	return refs
}

func join[M comparable](groups map[topic]map[M]struct{}, t topic, member M) {
	if groups[t] == nil {
		groups[t] = map[M]struct{}{}
	}
	groups[t][member] = struct{}{}
}

func leave[M comparable](groups map[topic]map[M]struct{}, t topic, member M) {
	delete(groups[t], member)
	if len(groups[t]) == 0 {
		delete(groups, t)
	}
}
