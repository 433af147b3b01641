package translate

import (
	"hash/maphash"
	"slices"
)

// summary sorts records of type R into classes K, and keeps one value V for each class.
type summary[R record, K comparable, V any] interface {
	comparable
	// Classify returns false for a record that is left out.
	Classify(*view, found[R]) (K, V, bool)
	// Combine must give the same result in any order.
	Combine(a, b V) V
}

// distinct is embedded in a summary that has classes but no values.
type distinct struct{}

func (distinct) Combine(_, _ struct{}) struct{} { return struct{}{} }

const (
	// scanLimit is the most records that are read one by one.
	scanLimit = 64
	// A span of rows is split 1<<splitBits ways.
	splitBits = 4
	rowBits   = 32
)

// summarize returns the summary of a topic, which must not be modified. A large topic is
// summarized in a tree of kept answers, so a change costs the logarithm of its size.
func summarize[R record, K comparable, V any, S summary[R, K, V]](v *view, t topic, s S) map[K]V {
	if members := v.store.members.rows(v.store.key(t)); len(members) <= scanLimit {
		v.note(t)
		return scan(v, members, s)
	}
	return askSummary(v, t, s)
}

// askSummary is [summarize] for a topic that has many readers, or mostly records that
// are left out. Whatever its size, its readers hear only of changes to the summary.
func askSummary[R record, K comparable, V any, S summary[R, K, V]](v *view, t topic, s S) map[K]V {
	if !v.populated(t) {
		return nil
	}
	return ask(v, partial[R, K, V, S]{span{topic: v.store.key(t), bits: rowBits}, s})
}

func scan[R record, K comparable, V any, S summary[R, K, V]](v *view, members []row, s S) map[K]V {
	classes := map[K]V{}
	for _, place := range members {
		if r, ok := recordAt[R](v, place); ok {
			if class, value, ok := s.Classify(v, r); ok {
				addTo(classes, class, value, s.Combine)
			}
		}
	}
	return classes
}

func addTo[K comparable, V any](classes map[K]V, class K, value V, combine func(a, b V) V) {
	if before, ok := classes[class]; ok {
		value = combine(before, value)
	}
	classes[class] = value
}

// span is the members of a topic whose rows differ from first only in that many low bits.
type span struct {
	topic key
	first row
	bits  uint32
}

func (s *store) spanKey(p span) key { return key(maphash.Comparable(s.seed, p)) }

func (s *store) rowsIn(p span) []row {
	rows := s.members.rows(p.topic)
	from, _ := slices.BinarySearch(rows, p.first)
	to, last := slices.BinarySearch(rows, p.first|(row(1)<<p.bits-1))
	if last {
		to++
	}
	return rows[from:to]
}

// touchSpans invalidates the readers of each span that holds a row. If the widest span has no reader, none has.
func (s *store) touchSpans(topic key, place row) {
	if len(s.readers.rows(s.spanKey(span{topic: topic, bits: rowBits}))) == 0 {
		return
	}
	for bits := uint32(splitBits); bits <= rowBits; bits += splitBits {
		s.invalidate(s.spanKey(span{topic, place >> bits << bits, bits}))
	}
}

// partial asks for the summary of one span.
type partial[R record, K comparable, V any, S summary[R, K, V]] struct {
	span
	summary S
}

func (p partial[R, K, V, S]) Answer(v *view) map[K]V {
	members := v.store.rowsIn(p.span)
	// Read the whole span, so as to hear when a part that was empty gets a member.
	v.read = append(v.read, v.store.spanKey(p.span))
	if len(members) <= scanLimit {
		return scan(v, members, p.summary)
	}
	classes := map[K]V{}
	for part := p; len(members) > 0; members = members[len(v.store.rowsIn(part.span)):] {
		part.bits = p.bits - splitBits
		part.first = members[0] >> part.bits << part.bits
		for class, value := range ask(v, part) {
			addTo(classes, class, value, p.summary.Combine)
		}
	}
	return classes
}
