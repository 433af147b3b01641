package translate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	kindEvent   = "Event"
	indexEvents = "events"

	reasonUnhealthy    = "Unhealthy"
	reasonFailed       = "Failed"
	reasonFailedCreate = "FailedCreate"
	reasonBackOff      = "BackOff"
)

// event is a warning that says something its object does not. It only ever
// explains a state, since nothing tells when a warning has stopped being true.
type event struct {
	about           ref
	uid             string
	reason, message string
	at              instant
}

func eventKind() *kind {
	return &kind{
		name: kindEvent, apiVersion: "v1",
		fields: append(under("involvedObject", "kind", "namespace", "name", "uid"),
			"type", "reason", "message", "lastTimestamp", "eventTime", "series.lastObservedTime"),
		reader: readerOf[corev1.Event]{
			record: readEvent,
			clean:  func(e *corev1.Event) { e.Message = eventMessage(e.Reason, e.Message) },
		},
	}
}

// newStyleEventKind is the same objects, as the events.k8s.io API shows them.
func newStyleEventKind() *kind {
	return &kind{
		name: kindEvent, apiVersion: "events.k8s.io/v1",
		fields: append(under("regarding", "kind", "namespace", "name", "uid"),
			"type", "reason", "note", "deprecatedLastTimestamp", "eventTime", "series.lastObservedTime"),
		reader: readerOf[eventsv1.Event]{
			record: func(e *eventsv1.Event) record {
				core := &corev1.Event{
					ObjectMeta: e.ObjectMeta, InvolvedObject: e.Regarding, Type: e.Type, Reason: e.Reason,
					Message: e.Note, LastTimestamp: e.DeprecatedLastTimestamp, EventTime: e.EventTime,
				}
				if e.Series != nil {
					core.Series = &corev1.EventSeries{LastObservedTime: e.Series.LastObservedTime}
				}
				return readEvent(core)
			},
			clean: func(e *eventsv1.Event) { e.Note = eventMessage(e.Reason, e.Note) },
		},
	}
}

func readEvent(e *corev1.Event) record {
	about := e.InvolvedObject
	if e.Type == corev1.EventTypeNormal || !explains(about.Kind, e.Reason, e.Message) {
		return nil
	}
	at := max(instantOf(e.LastTimestamp), instantOf(metav1.Time(e.EventTime)))
	if e.Series != nil {
		at = max(at, instantOf(metav1.Time(e.Series.LastObservedTime)))
	}
	return &event{
		about:   ref{shared(about.Kind), shared(cmp.Or(about.Namespace, e.Namespace)), about.Name},
		uid:     string(about.UID),
		reason:  shared(e.Reason),
		message: shared(eventMessage(e.Reason, e.Message)),
		at:      cmp.Or(at, instantOf(e.CreationTimestamp)),
	}
}

func explains(kind, reason, message string) bool {
	switch kind {
	case kindPod:
		return slices.Contains(setupFailures(), reason) || reason == reasonUnhealthy || reason == reasonBackOff ||
			reason == "FailedScheduling" || reason == reasonFailed && strings.HasPrefix(message, "Failed to pull image")
	case kindReplicaSet, kindStatefulSet, kindDaemonSet:
		return reason == reasonFailedCreate
	case kindService, kindIngress:
		return concernsAddress(reason)
	}
	return false
}

var (
	probeKind    = regexp.MustCompile(`^(Readiness|Liveness|Startup) probe (failed|errored)`)
	probeVerdict = regexp.MustCompile(`HTTP probe failed with statuscode: \d+|connection refused|connection reset|` +
		`no route to host|context deadline exceeded|i/o timeout|timed out|NOT_SERVING|executable file not found`)
	// The last form is what eventMessage writes, so that a recording reads the same.
	probeTarget = regexp.MustCompile(`^\w+ probe \w+(?:: Get "https?://[^/"]*(:\d+[^"?:\s]*)|: dial tcp \S*(:\d+):| on (:\d+[^\s:]*))`)
)

// eventMessage is the part of a message that is kept. Of a probe's, that is only
// the kubelet's own words: the rest is the output of a command, which may hold anything.
func eventMessage(reason, message string) string {
	if reason != reasonUnhealthy {
		return steady(message)
	}
	message = strings.TrimPrefix(message, combinedEvents)
	probe := cmp.Or(probeKind.FindString(message), "A probe failed")
	if target := probeTarget.FindStringSubmatch(message); target != nil {
		probe += " on " + cmp.Or(target[1:]...)
	}
	return withDetail(probe, probeVerdict.FindString(message))
}

func (e *event) topics(ref) []topic { return []topic{eventTopic(e.about)} }

// eventTopic files a pod's events with its siblings', where they can still be found once the pods are gone.
func eventTopic(about ref) topic {
	if about.kind == kindPod {
		about.name = about.name[:strings.LastIndex(about.name, "-")+1]
	}
	return topic{indexEvents, about}
}

// latestEvent returns the newest event about an object that passes the test, or nil.
func (v *view) latestEvent(about ref, uid string, test func(*event) bool) *event {
	return v.latestIn(eventTopic(about), func(e *event) bool {
		return e.about == about && (uid == "" || e.uid == "" || uid == e.uid) && test(e)
	})
}

func (v *view) latestIn(t topic, test func(*event) bool) *event {
	var latest *event
	for _, e := range unsorted[*event](v, t) {
		if test(e.is) && (latest == nil || compareEvents(e.is, latest) > 0) {
			latest = e.is
		}
	}
	return latest
}

func compareEvents(a, b *event) int {
	return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.message, b.message), cmp.Compare(a.reason, b.reason))
}

func hasReason(reasons ...string) func(*event) bool {
	return func(e *event) bool { return slices.Contains(reasons, e.reason) }
}
