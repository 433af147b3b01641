package translate

import (
	"hash/maphash"
	"reflect"
)

// question is something that can be worked out from the records alone. Equal questions share one answer.
type question[A any] interface {
	comparable
	Answer(*view) A
}

// ask returns a question's answer, which must not be modified. The answer is kept for as
// long as anything reads it, and its readers are judged again only when it changes.
func ask[A any, Q question[A]](v *view, q Q) A {
	type typed struct {
		kind     reflect.Type
		question Q
	}
	s := v.store
	k := key(maphash.Comparable(s.seed, typed{reflect.TypeFor[Q](), q}))
	v.read = append(v.read, k)
	m, known := s.memos[k].(*memoOf[A, Q])
	if !known {
		m = &memoOf[A, Q]{question: q}
		s.memos[k] = m
		s.unread = append(s.unread, k)
	}
	if !known || s.stale[k] {
		v.refresh(k)
	}
	return m.answer
}

// memo is a kept answer.
type memo interface {
	// update works the answer out again, and reports whether it changed.
	update(*view) bool
	// release is called when nothing reads the answer any more.
	release(*store)
}

type memoOf[A any, Q question[A]] struct {
	question Q
	answer   A
}

func (m *memoOf[A, Q]) update(v *view) bool {
	before := m.answer
	m.answer = m.question.Answer(v)
	return !reflect.DeepEqual(before, m.answer)
}

// releaser is a question that leaves something in the store when it is answered.
type releaser interface{ release(*store) }

func (m *memoOf[A, Q]) release(s *store) {
	if r, ok := any(m.question).(releaser); ok {
		r.release(s)
	}
}

func (v *view) refresh(k key) {
	delete(v.store.stale, k)
	inner := &view{Options: v.Options, store: v.store, labelMaps: v.labelMaps}
	if v.store.memos[k].update(inner) {
		v.store.invalidate(k)
	}
	v.store.recordReads(k, reading{memo: k, topics: inner.read})
}

// refreshMemos brings every answer up to date. One that changes may make others stale.
func (v *view) refreshMemos() {
	if len(v.store.stale) == 0 {
		return
	}
	for len(v.store.stale) > 0 {
		for k := range v.store.stale {
			v.refresh(k)
		}
	}
	v.store.stale = map[key]bool{} // an emptied map is as slow to walk as at its largest
}

// dropUnreadMemos drops the answers that nothing reads, and then those that only they read.
func (s *store) dropUnreadMemos() {
	for i := 0; i < len(s.unread); i++ {
		k := s.unread[i]
		if m := s.memos[k]; m != nil && len(s.readers.rows(k)) == 0 {
			m.release(s)
			delete(s.memos, k)
			s.recordReads(k, reading{})
		}
	}
	s.unread = nil
}
