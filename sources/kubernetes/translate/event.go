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
	// indexSiblingEvents files a pod's events with its siblings', where they can still be found once the pods are gone.
	indexSiblingEvents = "sibling events"

	reasonUnhealthy        = "Unhealthy"
	reasonFailed           = "Failed"
	reasonFailedCreate     = "FailedCreate"
	reasonFailedMount      = "FailedMount"
	reasonBackOff          = "BackOff"
	reasonFailedScheduling = "FailedScheduling"
)

// event is a warning that says something its object does not. It only ever
// explains a state, since nothing tells when a warning has stopped being true.
type event struct {
	eventClass
	about        ref
	uid, message string
	at           instant
}

// eventClass is what an event means. It is all that may be tested when the latest event is looked for.
type eventClass struct {
	reason string
	// probe is the probe that failed: "Readiness", "Liveness" or "Startup".
	probe string
	// mountTimeout is set on the kubelet's repeated timeout, which names no cause.
	mountTimeout bool
	// missingConfig is set if a Secret or ConfigMap cannot be mounted because it is not there.
	missingConfig bool
	// lastingTLS is set if a controller has gone on refusing an Ingress's certificate for longer than a healthy start takes.
	lastingTLS bool
	obstacle   obstacle
}

func classifyEvent(reason, message string) eventClass {
	message = strings.TrimPrefix(message, combinedEvents)
	class := eventClass{reason: shared(reason), mountTimeout: strings.HasPrefix(message, "Unable to attach or mount")}
	if match := probeKind.FindStringSubmatch(message); match != nil && reason == reasonUnhealthy {
		class.probe = shared(match[1])
	} else if reason == reasonFailedScheduling {
		class.obstacle = readObstacle(message)
	} else if reason == reasonFailedMount {
		class.missingConfig = saysConfigIsMissing(message)
	}
	return class
}

func eventKind() *Kind {
	return &Kind{
		Name: kindEvent, APIVersion: "v1", Resource: "events", Protobuf: corev1.AddToScheme,
		FieldSelector: "type=Warning", OnlyCauses: true,
		fields: append(under("involvedObject", "kind", "namespace", "name", "uid"),
			"type", "reason", "message", "firstTimestamp", "lastTimestamp", "eventTime", "series.lastObservedTime"),
		reader: readerOf[corev1.Event]{
			record: readEvent,
			clean:  func(e *corev1.Event) { e.Message = eventMessage(e.Reason, e.Message) },
		},
	}
}

// newStyleEventKind is the same objects, as the events.k8s.io API shows them.
func newStyleEventKind() *Kind {
	return &Kind{
		Name: kindEvent, APIVersion: "events.k8s.io/v1",
		fields: append(under("regarding", "kind", "namespace", "name", "uid"),
			"type", "reason", "note", "deprecatedFirstTimestamp", "deprecatedLastTimestamp", "eventTime", "series.lastObservedTime"),
		reader: readerOf[eventsv1.Event]{
			record: func(e *eventsv1.Event) record {
				core := &corev1.Event{
					ObjectMeta: e.ObjectMeta, InvolvedObject: e.Regarding, Type: e.Type, Reason: e.Reason,
					Message: e.Note, FirstTimestamp: e.DeprecatedFirstTimestamp, LastTimestamp: e.DeprecatedLastTimestamp, EventTime: e.EventTime,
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
	class := classifyEvent(e.Reason, e.Message)
	if first := cmp.Or(instantOf(e.FirstTimestamp), instantOf(metav1.Time(e.EventTime))); about.Kind == kindIngress && first != 0 {
		class.lastingTLS = at-first > slowestStartSeconds && concernsTLS(e.Message)
	}
	return &event{
		about:      ref{shared(about.Kind), shared(cmp.Or(about.Namespace, e.Namespace)), about.Name},
		uid:        string(about.UID),
		eventClass: class,
		message:    shared(eventMessage(e.Reason, e.Message)),
		at:         cmp.Or(at, instantOf(e.CreationTimestamp)),
	}
}

func explains(kind, reason, message string) bool {
	switch kind {
	case kindPod:
		return slices.Contains(setupFailures(), reason) || reason == reasonUnhealthy || reason == reasonBackOff || isRejection(reason) ||
			reason == reasonFailedScheduling || reason == reasonFailed && strings.HasPrefix(message, "Failed to pull image")
	case kindReplicaSet, kindStatefulSet, kindDaemonSet:
		return reason == reasonFailedCreate
	case kindJob:
		return reason == reasonFailedCreate || slices.Contains(jobFailureReasons(), reason)
	case kindCronJob:
		return reason == reasonFailedCreate
	case kindClaim:
		return reason == reasonProvisioningFailed || reason == reasonResizeFailed
	case "ExternalSecret", kindName(kindSecretStore), "Cluster" + kindName(kindSecretStore):
		return true
	case kindName(kindCanary):
		return explainsCanary(message)
	case kindService, kindIngress:
		return concernsAddress(reason) || kind == kindIngress && concernsTLS(message)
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
	if isRejection(reason) {
		return rejectionText(message)
	} else if reason != reasonUnhealthy {
		return stableText(message)
	}
	message = strings.TrimPrefix(message, combinedEvents)
	probe := cmp.Or(probeKind.FindString(message), "A probe failed")
	if target := probeTarget.FindStringSubmatch(message); target != nil {
		probe += " on " + cmp.Or(target[1:]...)
	}
	return withDetail(probe, probeVerdict.FindString(message))
}

func (e *event) topics(ref) []topic {
	topics := []topic{{indexEvents, e.about}}
	switch siblings := siblingEvents(e.about); {
	case e.about.kind == kindPod && isRejection(e.reason):
		topics = append(topics, siblings, topic{indexRejected, siblings.ref})
	case e.about.kind == kindPod:
		topics = append(topics, siblings)
	case e.about.kind == kindJob && e.reason != reasonFailedCreate:
		topics = append(topics, failedRunsOf(e.about))
	}
	return topics
}

func siblingEvents(pod ref) topic {
	pod.name = pod.name[:strings.LastIndex(pod.name, "-")+1]
	return topic{indexSiblingEvents, pod}
}

// latestEvents finds the latest of each class. With a uid, it leaves out those about another object of the same name.
type latestEvents struct{ uid string }

func (l latestEvents) Classify(_ *view, e found[*event]) (eventClass, *event, bool) {
	return e.is.eventClass, e.is, l.uid == "" || e.is.uid == "" || l.uid == e.is.uid
}

func (latestEvents) Combine(a, b *event) *event { return newer(a, b) }

// latestEvent returns the newest event about an object that passes a test of its [eventClass], or nil.
func (v *view) latestEvent(about ref, uid string, test func(*event) bool) *event {
	return v.latestIn(topic{indexEvents, about}, uid, test)
}

func (v *view) latestIn(t topic, uid string, test func(*event) bool) *event {
	var latest *event
	for _, e := range summarize(v, t, latestEvents{uid}) {
		if test(e) {
			latest = newer(latest, e)
		}
	}
	return latest
}

// newer takes nil for its first event.
func newer(a, b *event) *event {
	if a == nil || cmp.Or(cmp.Compare(b.at, a.at), cmp.Compare(b.message, a.message), cmp.Compare(b.reason, a.reason)) > 0 {
		return b
	}
	return a
}

func anyEvent(*event) bool { return true }

func hasReason(reasons ...string) func(*event) bool {
	return func(e *event) bool { return slices.Contains(reasons, e.reason) }
}
