package translate

import (
	"bytes"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/util/redact"
)

const (
	ignoreAnnotation = "watcherd.io/ignore"
	// destinationAnnotation is passed on as a tag, which routing reads.
	destinationAnnotation = "watcherd.io/destination"
)

// meta is what is kept of the metadata of an object that becomes a resource.
type meta struct {
	labels labelSet
	// annotations are those that become tags.
	annotations       labelSet
	created           instant
	write             write
	parents           unique.Handle[parents]
	ignored, deleting bool
}

func readMeta(m *metav1.ObjectMeta) meta {
	return meta{
		labels:      newLabelSet(m.Labels),
		annotations: tagAnnotations(m),
		created:     instantOf(m.CreationTimestamp),
		write:       lastWrite(m, ownsSpec),
		parents:     readParents(m),
		ignored:     optedOut(m),
		deleting:    m.DeletionTimestamp != nil,
	}
}

func optedOut(m *metav1.ObjectMeta) bool {
	return strings.EqualFold(m.Annotations[ignoreAnnotation], "true")
}

// tagAnnotations returns the destination and the runbook. A labelSet has a line for each, so line breaks become spaces.
func tagAnnotations(m *metav1.ObjectMeta) labelSet {
	var set labelSet
	for _, name := range []string{destinationAnnotation, model.RunbookAnnotation} {
		if value := m.Annotations[name]; value != "" {
			set += labelSet(name + "=" + strings.ReplaceAll(model.Clip(redact.URL(value), messageLimit), "\n", " ") + "\n")
		}
	}
	return labelSet(shared(string(set)))
}

// ownerOf returns the object's controller, or else its first owner.
func ownerOf(m *metav1.ObjectMeta) ref {
	if len(m.OwnerReferences) == 0 {
		return ref{}
	}
	owner := metav1.GetControllerOfNoCopy(m)
	if owner == nil {
		owner = &m.OwnerReferences[0]
	}
	return ref{shared(KindKey(owner.APIVersion, owner.Kind)), shared(m.Namespace), owner.Name}
}

// instant is a time in Unix seconds, the precision of the API. Zero is unknown.
type instant int64

func instantOf(t metav1.Time) instant {
	if t.IsZero() {
		return 0
	}
	return instant(t.Unix())
}

func (i instant) time() time.Time {
	if i == 0 {
		return time.Time{}
	}
	return time.Unix(int64(i), 0).UTC()
}

// write is one field manager's last write.
type write struct {
	manager, operation string
	at                 instant
}

func lastWrite(m *metav1.ObjectMeta, counts func(metav1.ManagedFieldsEntry) bool) write {
	var last write
	for _, field := range m.ManagedFields {
		if field.Subresource != "" || field.Time == nil || !counts(field) {
			continue
		}
		if at := instantOf(*field.Time); at >= last.at {
			last = write{shared(field.Manager), shared(strings.ToLower(string(field.Operation))), at}
		}
	}
	return last
}

// specWrites returns when each field manager last wrote to the spec.
func specWrites(m *metav1.ObjectMeta) []instant {
	var times []instant
	for _, field := range m.ManagedFields {
		if field.Subresource == "" && field.Time != nil && ownsSpec(field) {
			times = append(times, instantOf(*field.Time))
		}
	}
	return times
}

func ownsSpec(field metav1.ManagedFieldsEntry) bool {
	if field.FieldsV1 == nil {
		return field.Manager != "kube-controller-manager"
	}
	return bytes.Contains(field.FieldsV1.GetRawBytes(), []byte(`"f:spec"`))
}

func (w write) attribution() *model.Attribution {
	if w.manager == "" {
		return nil
	}
	return &model.Attribution{Actor: w.manager, Operation: w.operation, Reported: model.Succeeded, Time: w.at.time()}
}

func later(a, b write) write {
	if b.at > a.at {
		return b
	}
	return a
}

// labelSet is labels as sorted "key=value\n" lines, so that equal sets can share one string.
type labelSet string

func newLabelSet(labels map[string]string) labelSet {
	// These stay on the stack, which counts: every pod's update comes here.
	keys, lines := make([]string, 0, 32), make([]byte, 0, 1024)
	for key := range labels {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	for _, key := range keys {
		lines = append(append(lines, key...), '=')
		lines = append(append(lines, labels[key]...), '\n')
	}
	return labelSet(lines)
}

func (s labelSet) all() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for line := range strings.Lines(string(s)) {
			key, value, _ := strings.Cut(line[:len(line)-1], "=")
			if !yield(key, value) {
				return
			}
		}
	}
}

func (s labelSet) lookup(key string) (string, bool) {
	for k, value := range s.all() {
		if k == key {
			return value, true
		}
	}
	return "", false
}

func (s labelSet) value(key string) string {
	value, _ := s.lookup(key)
	return value
}

func (s labelSet) asMap() map[string]string {
	if s == "" {
		return nil
	}
	return maps.Collect(s.all())
}

func (s labelSet) without(keys ...string) labelSet {
	labels := s.asMap()
	for _, key := range keys {
		delete(labels, key)
	}
	return newLabelSet(labels)
}

func (s labelSet) with(l label) labelSet {
	labels := maps.Collect(s.all())
	labels[l.key] = l.value
	return newLabelSet(labels)
}

func (s labelSet) size() int { return strings.Count(string(s), "\n") }

// misses returns the keys of this selector that the labels do not satisfy.
func (s labelSet) misses(labels labelSet) []string {
	var keys []string
	for key, want := range s.all() {
		if got, ok := labels.lookup(key); !ok || got != want {
			keys = append(keys, key)
		}
	}
	return keys
}

func (s labelSet) selects(labels labelSet) bool { return len(s.misses(labels)) == 0 }

func (s labelSet) topics(index, namespace string) []topic {
	topics := make([]topic, 0, s.size()+2)
	for line := range strings.Lines(string(s)) {
		topics = append(topics, topic{index, ref{namespace: namespace, name: line}})
	}
	return topics
}

// String gives the set as kubectl's --selector takes it.
func (s labelSet) String() string {
	return strings.ReplaceAll(strings.TrimSuffix(string(s), "\n"), "\n", ",")
}
