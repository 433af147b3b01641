package kubernetes

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/publish"
	"github.com/watcherd/watcherd/sources/kubernetes/translate"
)

// gather is how long updates collect before they are sent. One change in a
// cluster is several objects on several watches.
const gather = 100 * time.Millisecond

// kindStatus is the result of a kind's last listing.
type kindStatus int

const (
	notTried kindStatus = iota
	listed
	// withheld kinds are forbidden, or optional and not served.
	withheld
	// failing kinds are those that the server should serve and does not.
	failing
	notInstalled
	// unconfirmed kinds have failed in a new way once, and are tried again before that is believed.
	unconfirmed
)

// state is what the feeds of one cluster share. Updates go straight into the
// translator, so a slow sink gets fewer, larger observations and nothing queues.
type state struct {
	scope     string
	recording bool
	logger    *slog.Logger
	changed   chan struct{}
	timeout   time.Duration
	catalog   []kind

	mu         sync.Mutex
	translator *translate.Translator
	// publisher speaks for the cluster, and kindsPublisher for the kinds in it that cannot be read.
	publisher, kindsPublisher *publish.Publisher
	// statuses has the kinds that have caught up since the last outage, and awaited those that have yet to.
	statuses map[string]kindStatus
	awaited  map[string]kind
	// discovering is set until the custom kinds are among those. pageAt is when the last page of any listing came.
	discovering bool
	pageAt      time.Time
	// failures holds the kinds that are withheld or failing, each of which has been logged.
	failures map[string]kindFailure
	skipped  []string
	closed   bool
}

func newState(options Options) *state {
	name, scope := options.Name, "k8s://"+options.Name
	translator := translate.NewWithRules(translate.Options{Cluster: name, Context: options.Context}, options.Rules)
	return &state{
		scope: scope, recording: options.Recorder != nil, logger: options.Logger, timeout: options.Timeout,
		changed:        make(chan struct{}, 1),
		catalog:        watchedKinds(true),
		translator:     translator,
		publisher:      publish.New(publish.Options{Scope: scope, Translator: translator, Recorder: options.Recorder, Source: "kubernetes", Name: name}),
		kindsPublisher: publish.New(publish.Options{Scope: scope + kindsSuffix, Recorder: options.Recorder, Source: "kubernetes", Name: name + kindsSuffix}),
		failures:       map[string]kindFailure{},
	}
}

// publish sends what has changed until ctx ends or the sink stops.
func (s *state) publish(ctx context.Context, sink model.Sink) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.changed:
		}
		if err := pause(ctx, gather); err != nil {
			return err
		}
		for _, publisher := range []*publish.Publisher{s.publisher, s.kindsPublisher} {
			if err := s.send(ctx, publisher, sink); err != nil {
				return err
			}
		}
	}
}

// send gives the sink the publisher's news. To a sink that asks for it, a large listing goes in pieces, of which the last is Synced.
func (s *state) send(ctx context.Context, publisher *publish.Publisher, sink model.Sink) error {
	size := math.MaxInt
	if asks, ok := sink.(interface{ PieceSize() int }); ok && publisher == s.publisher {
		size = asks.PieceSize()
	}
	for before := math.MaxInt; ; {
		// The feeds go on while the sink works, so it is called without the lock.
		s.mu.Lock()
		left := s.translator.Unflushed()
		// Changes that come as fast as the pieces go must not put off the end.
		if !publisher.Unannounced() || left <= size || left >= before {
			observation, news := publisher.Next()
			s.mu.Unlock()
			if !news {
				return nil
			}
			observation.Optional = optionalOf(observation.Unlisted)
			return sink.Observe(ctx, observation)
		}
		piece := s.translator.FlushSome(size)
		s.mu.Unlock()
		if err := sink.Observe(ctx, piece); err != nil {
			return err
		}
		before = left
	}
}

// update runs change under the lock, and wakes the publisher.
func (s *state) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	change()
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// close shuts out a listing that is still winding down, so nothing is recorded after Run.
func (s *state) close() { s.update(func() { s.closed = true }) }

// begin starts an attempt to read these kinds, and those that discovery will find.
func (s *state) begin(kinds []kind) {
	s.update(func() { s.statuses, s.awaited, s.discovering = map[string]kindStatus{}, map[string]kind{}, true })
	for _, k := range kinds {
		s.await(k)
	}
}

func (s *state) await(k kind) { s.update(func() { s.awaited[k.Key()], s.pageAt = k, time.Now() }) }

func (s *state) declare(apiVersion, name, resource string, clusterWide bool) (k *translate.Kind) {
	s.update(func() { k = s.translator.Declare(apiVersion, name, resource, clusterWide) })
	return k
}

func (s *state) discovered() {
	s.update(func() {
		s.discovering = false
		s.announce()
	})
}

// fail ends an attempt.
func (s *state) fail(err error) {
	s.update(func() {
		if s.publisher.Failure() == "" {
			s.logger.Warn("cannot read the cluster", "error", err)
		}
		s.publisher.SetFailure(publish.Reason(err))
		s.mergeRecentFailures()
	})
}

func (s *state) apply(object runtime.Object, deleted bool) {
	s.update(func() {
		if deleted {
			s.translator.Delete(object)
		} else if err := s.translator.Put(object); err != nil {
			s.reject(object, err)
			return
		}
		if !s.recording {
			return
		}
		if redacted, err := s.translator.Redact(object); err != nil {
			s.reject(object, err)
		} else if redacted != nil {
			s.publisher.Object(redacted, deleted)
		}
	})
}

func (s *state) reject(object runtime.Object, err error) {
	where := object.GetObjectKind().GroupVersionKind().Kind
	if named, ok := object.(metav1.Object); ok {
		where = fmt.Sprintf("%s %s/%s", where, named.GetNamespace(), named.GetName())
	}
	s.publisher.Reject(model.Reject{Where: s.scope + " " + where, Reason: err.Error()})
}

func (s *state) startKind(kind string) { s.update(func() { s.translator.StartKind(kind) }) }

func (s *state) finishKind(kind string) {
	s.update(func() { s.setStatus(kind, listed, s.translator.FinishKind(kind)) })
}

// notInstalled is a listing with nothing in it.
func (s *state) notInstalled(kind string) {
	s.update(func() {
		if s.statuses[kind] != notInstalled {
			s.translator.StartKind(kind)
			s.setStatus(kind, notInstalled, s.translator.FinishKind(kind))
		}
	})
}

// setStatus notes that a kind has caught up.
func (s *state) setStatus(kind string, now kindStatus, gone []json.RawMessage) {
	for _, object := range gone {
		s.publisher.Object(object, true)
	}
	if _, failed := s.failures[kind]; failed && now != withheld && now != failing {
		if now == listed {
			s.logger.Info("can read a kind again", "kind", kind)
		}
		delete(s.failures, kind)
	}
	s.statuses[kind] = now
	delete(s.awaited, kind)
	s.announce()
}

// announce publishes which kinds can be read, once all have caught up.
func (s *state) announce() {
	if !s.publisher.Readable() {
		if s.discovering || len(s.awaited) > 0 || !s.anyListed() {
			return
		}
		s.logger.Info("listed the cluster")
		if kinds := optionalOf(s.unlisted()); len(kinds) > 0 {
			s.logger.Info("some kinds are not judged; `watcherd doctor` says why", "kinds", len(kinds))
		}
	}
	s.publisher.ListedExcept(s.unread(), s.unlisted())
	s.kindsPublisher.SetFailure(s.describeFailures())
}

func (s *state) anyListed() bool {
	for _, status := range s.statuses {
		if status == listed {
			return true
		}
	}
	return false
}
