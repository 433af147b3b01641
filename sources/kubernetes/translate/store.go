package translate

import (
	"cmp"
	"hash/maphash"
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

// carrier is a record that copies something from the one it replaces.
type carrier interface {
	carryOver(previous record)
}

// key is a topic's hash, which takes an eighth of the memory. The seed is random:
// in the largest cluster, two keys collide about once in a billion starts.
type key uint64

type entry struct {
	// home is the kind and the namespace, which thousands share.
	home   unique.Handle[ref]
	name   string
	record record
	// listing is the number of the kind's listing in which it was last seen.
	listing uint32
}

func (e *entry) ref() ref {
	at := e.home.Value()
	at.name = e.name
	return at
}

// reading is the topics that a resource was last judged from, or that a memo was worked out from.
type reading struct {
	subject ref
	// memo is zero for a resource.
	memo key
	// topics is sorted.
	topics []key
}

// store holds the records, and knows which resources read which of them.
type store struct {
	seed maphash.Seed

	entries table[entry]
	// objects has each entry's row, by its own topic.
	objects  map[key]row
	members  groups
	listing  map[string]uint32
	withheld map[string]bool
	// snapshot is nil unless the objects come from saved files.
	snapshot *snapshot
	pods     podCounts

	readings table[reading]
	// reads has each reading's row, by its subject's topic or its memo.
	reads   map[key]row
	readers groups
	dirty   map[ref]bool

	memos map[key]memo
	stale map[key]bool
	// unread has the memos that may have no reader.
	unread       []key
	vocabularies map[topic]vocabulary
}

func newStore() *store {
	return &store{
		seed:         maphash.MakeSeed(),
		objects:      map[key]row{},
		members:      newGroups(),
		listing:      map[string]uint32{},
		withheld:     map[string]bool{},
		reads:        map[key]row{},
		readers:      newGroups(),
		dirty:        map[ref]bool{},
		memos:        map[key]memo{},
		stale:        map[key]bool{},
		vocabularies: map[topic]vocabulary{},
	}
}

func (s *store) key(t topic) key { return key(maphash.Comparable(s.seed, t)) }

func (s *store) self(at ref) key { return s.key(topic{indexSelf, at}) }

// presence is the key whose readers hear only when the topic gets its first member or loses its last.
func presence(topic key) key { return ^topic }

func (s *store) size(t topic) int { return len(s.members.rows(s.key(t))) }

// record returns nil if there is no such object.
func (s *store) record(self key) record {
	if place, known := s.objects[self]; known {
		return s.entries.rows[place].record
	}
	return nil
}

// set replaces an object's record, or with nil removes it. It reports whether anything changed.
func (s *store) set(at ref, next record) bool {
	self := s.self(at)
	place, known := s.objects[self]
	if !known {
		if next == nil {
			return false
		}
		place = s.entries.add(&entry{home: unique.Make(ref{kind: at.kind, namespace: at.namespace}), name: at.name})
		s.objects[self] = place
	}
	e := s.entries.rows[place]
	e.listing = s.listing[at.kind]
	previous := e.record
	if c, ok := next.(carrier); ok && previous != nil {
		c.carryOver(previous)
	}
	if reflect.DeepEqual(previous, next) {
		return false
	}
	e.record = next
	s.refile(place, previous)
	if next == nil {
		delete(s.objects, self)
		s.entries.remove(place)
	}
	s.touch(topic{indexSelf, at})
	if s.pods.replace(previous, next) {
		s.touch(topic{index: indexPodCounts})
	}
	return true
}

func (s *store) refile(place row, previous record) {
	e := s.entries.rows[place]
	var before, after []topic
	if previous != nil {
		before = previous.topics(e.ref())
	}
	if e.record != nil {
		after = e.record.topics(e.ref())
	}
	for _, t := range before {
		if !slices.Contains(after, t) {
			s.members.leave(s.key(t), place)
			s.touchMember(t, place, s.size(t) == 0)
		}
	}
	for _, t := range after {
		joins := !slices.Contains(before, t)
		if joins {
			s.members.join(s.key(t), place)
		}
		s.touchMember(t, place, joins && s.size(t) == 1)
	}
}

// touchMember invalidates a topic's readers for a member that came, changed or went.
// alone is set if it is the topic's first member, or was its last.
func (s *store) touchMember(t topic, place row, alone bool) {
	k := s.touch(t)
	s.touchSpans(k, place)
	if alone {
		s.invalidate(presence(k))
		s.updateVocabulary(t, s.size(t) > 0)
	}
}

func (s *store) touch(t topic) key {
	if t.index == indexMentions {
		s.dirty[t.ref] = true
	}
	k := s.key(t)
	s.invalidate(k)
	return k
}

// invalidate marks everything that read a key to be worked out again.
func (s *store) invalidate(k key) {
	for _, place := range s.readers.rows(k) {
		s.markStale(s.readings.rows[place])
	}
}

func (s *store) markStale(r *reading) {
	if r.memo != 0 {
		s.stale[r.memo] = true
	} else {
		s.dirty[r.subject] = true
	}
}

// takeDirty returns up to size of the resources that are to be judged again, in order.
func (s *store) takeDirty(size int) []ref {
	subjects := make([]ref, 0, min(size, len(s.dirty)))
	for subject := range s.dirty {
		if len(subjects) == size {
			break
		}
		subjects = append(subjects, subject)
		delete(s.dirty, subject)
	}
	if len(s.dirty) == 0 {
		s.dirty = map[ref]bool{} // an emptied map would stay as large, and as slow to walk, as after the first listing
	}
	slices.SortFunc(subjects, compareRefs)
	return subjects
}

func (s *store) mentioned(subject ref) bool { return s.size(topic{indexMentions, subject}) > 0 }

// recordReads records the topics that a resource or memo read, in place of those it read before. It sorts them.
func (s *store) recordReads(self key, next reading) {
	slices.Sort(next.topics)
	topics := slices.Compact(next.topics)
	place, known := s.reads[self]
	if !known {
		place = s.readings.add(&reading{subject: next.subject, memo: next.memo})
		s.reads[self] = place
	}
	if r := s.readings.rows[place]; !slices.Equal(r.topics, topics) {
		for _, t := range r.topics {
			if _, kept := slices.BinarySearch(topics, t); !kept {
				s.readers.leave(t, place)
				if s.memos[t] != nil {
					s.unread = append(s.unread, t)
				}
			}
		}
		for _, t := range topics {
			s.readers.join(t, place)
		}
		r.topics = slices.Clone(topics)
	}
	if len(topics) == 0 {
		delete(s.reads, self)
		s.readings.remove(place)
	}
}

// touchAll has every resource judged again.
func (s *store) touchAll() {
	for _, place := range s.reads {
		s.markStale(s.readings.rows[place])
	}
}

// unlisted returns the kind's objects that its present listing has not seen.
func (s *store) unlisted(kind string) []ref {
	var refs []ref
	current := s.listing[kind]
	for _, e := range s.entries.rows {
		if e != nil && e.ref().kind == kind && e.listing != current {
			refs = append(refs, e.ref())
		}
	}
	slices.SortFunc(refs, compareRefs)
	return refs
}
