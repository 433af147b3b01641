package translate

import "strings"

const (
	// indexLabelled holds the records of a namespace that one index files by their labels.
	indexLabelled = "labelled"
	// indexResembled has no members. Its readers hear when a label like theirs comes or goes.
	indexResembled = "resembled"
)

// labelled is a pod or a workload, which is filed under each label that it has or gives its pods.
type labelled interface {
	record
	podLabels() labelSet
}

// labelledIn is the topic of all of a namespace's pods, or all its workloads, according to the index.
func labelledIn(index, namespace string) topic {
	return topic{indexLabelled, ref{kind: index, namespace: namespace}}
}

// vocabulary is the labels of a namespace's workloads, or of its pods. It is made only
// once a Service there selects nothing, and is kept up to date until the last of them goes.
type vocabulary struct {
	// used are the labels that records have, and sought those that Services miss.
	used, sought labelIndex
}

// lookAlikes asks which labels in use resemble one.
type lookAlikes struct {
	among topic
	label
}

func (q lookAlikes) topic() topic {
	return topic{indexResembled, ref{q.among.kind, q.among.namespace, q.key + "=" + q.value}}
}

func (q lookAlikes) Answer(v *view) []label {
	if !v.populated(q.among) {
		return nil
	}
	v.note(q.topic())
	words := v.store.vocabulary(q.among)
	words.sought.add(q.label)
	return words.used.resembling(q.label)
}

func (q lookAlikes) release(s *store) {
	if words, ok := s.vocabularies[q.among]; ok {
		words.sought.remove(q.label)
	}
}

func (s *store) vocabulary(among topic) vocabulary {
	words, ok := s.vocabularies[among]
	if ok {
		return words
	}
	words = vocabulary{newLabelIndex(), newLabelIndex()}
	s.vocabularies[among] = words
	seen := map[label]bool{}
	for _, place := range s.members.rows(s.key(among)) {
		for key, value := range s.entries.rows[place].record.(labelled).podLabels().all() {
			if l := (label{key, value}); !seen[l] {
				seen[l] = true
				words.used.add(l)
			}
		}
	}
	return words
}

// updateVocabulary takes note of a topic that has got its first member or lost its last.
func (s *store) updateVocabulary(t topic, populated bool) {
	if t.index == indexLabelled {
		delete(s.vocabularies, t)
	}
	among := labelledIn(t.index, t.namespace)
	words, ok := s.vocabularies[among]
	if !ok {
		return
	}
	key, value, _ := strings.Cut(strings.TrimSuffix(t.name, "\n"), "=")
	if populated {
		words.used.add(label{key, value})
	} else {
		words.used.remove(label{key, value})
	}
	for _, sought := range words.sought.resembling(label{key, value}) {
		s.touch(lookAlikes{among, sought}.topic())
	}
}
