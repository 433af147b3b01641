package kubernetes

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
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

// standing is what became of a kind's last listing.
type standing int

const (
	undecided standing = iota
	listed
	// withheld kinds are forbidden, or optional and not served.
	withheld
	// failing kinds are those that the server should serve and does not.
	failing
	notInstalled
	// inDoubt kinds have just changed, and get a second look.
	inDoubt
)

// state is where the feeds meet the sink. Updates go straight into the
// translator, so a slow sink gets fewer, larger observations and nothing queues.
type state struct {
	scope     string
	recording bool
	logger    *slog.Logger
	changed   chan struct{}
	timeout   time.Duration

	mu         sync.Mutex
	translator *translate.Translator
	// publisher speaks for the cluster, and kindsPublisher for the kinds in it that cannot be read.
	publisher, kindsPublisher *publish.Publisher
	// standings has the kinds that have caught up since the last outage; kinds is how many must.
	standings map[string]standing
	kinds     int
	// lacking holds the kinds that are withheld or failing, each of which has been logged.
	lacking map[string]lack
	skipped []string
	closed  bool
}

func newState(options Options) *state {
	name, scope := options.Name, "k8s://"+options.Name
	translator := translate.New(translate.Options{Cluster: name, Context: options.Context})
	return &state{
		scope: scope, recording: options.Recorder != nil, logger: options.Logger, timeout: options.Timeout,
		changed:        make(chan struct{}, 1),
		translator:     translator,
		publisher:      publish.New(publish.Options{Scope: scope, Translator: translator, Recorder: options.Recorder, Source: "kubernetes", Name: name}),
		kindsPublisher: publish.New(publish.Options{Scope: scope + kindsSuffix, Recorder: options.Recorder, Source: "kubernetes", Name: name + kindsSuffix}),
		lacking:        map[string]lack{},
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
			// The feeds go on while the sink works, so it is called without the lock.
			s.mu.Lock()
			observation, news := publisher.Next()
			s.mu.Unlock()
			if !news {
				continue
			}
			if err := sink.Observe(ctx, observation); err != nil {
				return err
			}
		}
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

// begin starts an attempt to read that many kinds.
func (s *state) begin(kinds int) {
	s.update(func() { s.standings, s.kinds = map[string]standing{}, kinds })
}

// fail ends an attempt.
func (s *state) fail(err error) {
	s.update(func() {
		if s.publisher.Failure() == "" {
			s.logger.Warn("cannot read the cluster", "error", err)
		}
		s.publisher.SetFailure(publish.Reason(err))
		s.excuseRecentFailures()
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
		if redacted, err := translate.Redact(object); err != nil {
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
	s.update(func() { s.settle(kind, listed, s.translator.FinishKind(kind)) })
}

// notInstalled is a listing with nothing in it.
func (s *state) notInstalled(kind string) {
	s.update(func() {
		s.translator.StartKind(kind)
		s.settle(kind, notInstalled, s.translator.FinishKind(kind))
	})
}

// settle notes that a kind has caught up, and once all have, publishes which of them can be read.
func (s *state) settle(kind string, now standing, gone []json.RawMessage) {
	for _, object := range gone {
		s.publisher.Object(object, true)
	}
	if _, lacked := s.lacking[kind]; lacked && now != withheld && now != failing {
		s.logger.Info("can read a kind again", "kind", kind)
		delete(s.lacking, kind)
	}
	s.standings[kind] = now
	if !s.publisher.Readable() {
		if len(s.standings) < s.kinds || !s.anyListed() {
			return
		}
		s.logger.Info("listed the cluster")
	}
	s.publisher.ListedExcept(s.unread(), s.unlisted())
	s.kindsPublisher.SetFailure(explainBlindness(s.lacking))
}

func (s *state) anyListed() bool {
	for _, standing := range s.standings {
		if standing == listed {
			return true
		}
	}
	return false
}
