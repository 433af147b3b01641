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
	"github.com/watcherd/watcherd/sources/kubernetes/translate"
)

const (
	// gather is how long updates collect before they are sent. One change in a
	// cluster is several objects on several watches.
	gather = 100 * time.Millisecond
	// maxRejects bounds what waits for one observation.
	maxRejects = 100
)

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
	cluster  string
	recorder model.Recorder
	logger   *slog.Logger
	changed  chan struct{}
	timeout  time.Duration

	mu         sync.Mutex
	translator *translate.Translator
	// standings has the kinds that have caught up since the last outage; kinds is how many must.
	standings map[string]standing
	kinds     int
	// lacking holds the kinds that are withheld or failing, each of which has been logged.
	lacking map[string]lack
	skipped []string
	rejects []model.Reject
	// outage is the last failure, until every kind has caught up again.
	outage             string
	synced, everSynced bool
	// untold is set while the sink has not heard the present outage, or that the scope is synced.
	untold bool
	// recordedOutage is set while the timeline's last line is an error.
	recordedOutage bool
	// blindness is what the scope of kinds last stood at, and blindnessTold whether the sink has heard it.
	blindness     string
	blindnessTold bool
	closed        bool
}

func newState(options Options) *state {
	return &state{
		cluster: options.Name, recorder: options.Recorder, logger: options.Logger, timeout: options.Timeout,
		changed:    make(chan struct{}, 1),
		translator: translate.New(translate.Options{Cluster: options.Name, Context: options.Context}),
		lacking:    map[string]lack{},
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
		if observation, news := s.observation(); news {
			if err := sink.Observe(ctx, observation); err != nil {
				return err
			}
		}
		if observation, news := s.kindsObservation(); news {
			if err := sink.Observe(ctx, observation); err != nil {
				return err
			}
		}
	}
}

// observation holds resources back until every kind has caught up, since a
// Service whose pods are not listed yet looks broken.
func (s *state) observation() (o model.Observation, news bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	untold := s.untold
	s.untold = false
	if !s.synced {
		return model.Observation{Scope: "k8s://" + s.cluster, Unreadable: s.outage}, untold
	}
	o = s.translator.Flush()
	o.Rejects, s.rejects = append(o.Rejects, s.rejects...), nil
	if untold {
		o.Synced, o.Unlisted = true, s.unlisted()
	}
	return o, untold || len(o.Resources)+len(o.Gone)+len(o.Changes)+len(o.Rejects) > 0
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
		if s.outage == "" {
			s.logger.Warn("cannot read the cluster", "error", err)
		}
		cause := printable(err)
		s.untold = s.untold || cause != s.outage
		s.outage, s.synced = cause, false
		if !s.recordedOutage {
			s.record(model.Line{Error: cause})
		}
		s.excuseRecentFailures()
	})
}

func printable(err error) string { return model.Clip(model.Printable(err.Error()), 500) }

func (s *state) apply(object runtime.Object, deleted bool) {
	s.update(func() {
		if deleted {
			s.translator.Delete(object)
		} else if err := s.translator.Put(object); err != nil {
			s.reject(object, err)
			return
		}
		if s.recorder == nil {
			return
		}
		if redacted, err := translate.Redact(object); err != nil {
			s.reject(object, err)
		} else if redacted != nil {
			s.record(model.Line{Object: redacted, Deleted: deleted})
		}
	})
}

func (s *state) reject(object runtime.Object, err error) {
	where := object.GetObjectKind().GroupVersionKind().Kind
	if named, ok := object.(metav1.Object); ok {
		where = fmt.Sprintf("%s %s/%s", where, named.GetNamespace(), named.GetName())
	}
	if len(s.rejects) < maxRejects {
		s.rejects = append(s.rejects, model.Reject{Where: "k8s://" + s.cluster + " " + where, Reason: err.Error()})
	}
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

// settle notes that a kind has caught up, and syncs the scope if it was the last.
func (s *state) settle(kind string, now standing, gone []json.RawMessage) {
	for _, object := range gone {
		s.record(model.Line{Object: object, Deleted: true})
	}
	if _, lacked := s.lacking[kind]; lacked && now != withheld && now != failing {
		s.logger.Info("can read a kind again", "kind", kind)
		delete(s.lacking, kind)
		s.withheldChanged()
	}
	s.standings[kind] = now
	if s.synced || len(s.standings) < s.kinds || !s.anyListed() {
		return
	}
	s.logger.Info("listed the cluster")
	s.record(model.Line{Synced: !s.everSynced, Readable: s.everSynced, Withheld: s.unread()})
	s.noteBlindness()
	s.synced, s.everSynced, s.untold, s.outage = true, true, true, ""
}

func (s *state) anyListed() bool {
	for _, standing := range s.standings {
		if standing == listed {
			return true
		}
	}
	return false
}

func (s *state) record(line model.Line) {
	s.recordedOutage = line.Error != ""
	if s.recorder != nil {
		line.Source, line.Scope = "kubernetes", s.cluster
		s.recorder.Record(line)
	}
}
