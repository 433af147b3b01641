package azure

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/activitylog"
	"github.com/watcherd/watcherd/sources/azure/arm"
	"github.com/watcherd/watcherd/sources/azure/translate"
	"github.com/watcherd/watcherd/sources/internal/publish"
)

const (
	// overlap is how far each poll reaches behind the last: a record may show 20 minutes after its event.
	overlap = 25 * time.Minute
	// lookback is how far the first poll reaches at least. The engine merges a
	// record that it has had before a restart.
	lookback = time.Hour
	// maxWindow bounds the poll after a long outage.
	maxWindow = 24 * time.Hour
	// slice is how much of that one listing asks for, so that a failure loses little.
	slice = time.Hour
)

// Checkpoints keeps when each activity log was last polled, as a Sequence in Unix seconds.
type Checkpoints interface {
	Checkpoints(ctx context.Context, source string) ([]model.Checkpoint, error)
	SaveCheckpoint(ctx context.Context, checkpoint model.Checkpoint) error
}

// ResumeFrom makes polling cover the time that watcherd was stopped for, up to
// a day. It must be called before Run.
func (s *Source) ResumeFrom(checkpoints Checkpoints) { s.checkpoints = checkpoints }

func activityScope(subscription string) string {
	return translate.Scope(subscription) + "/providers/microsoft.insights/eventtypes/management"
}

// activityBetween is the request for a subscription's records in a span of time.
func activityBetween(subscription string, from, to time.Time) (path string, query url.Values) {
	path = translate.Scope(subscription) + "/providers/Microsoft.Insights/eventtypes/management/values"
	filter := fmt.Sprintf("eventTimestamp ge '%s' and eventTimestamp le '%s'", from.UTC().Format(time.RFC3339), to.UTC().Format(time.RFC3339))
	return path, url.Values{"api-version": {"2015-04-01"}, "$filter": {filter}}
}

func (s *Source) activityPublisher(subscription string) *publish.Publisher {
	return publish.New(publish.Options{Scope: activityScope(subscription), Recorder: s.options.Recorder, Source: activityLines, Name: subscription})
}

// poller reads one subscription's activity log from the REST API.
type poller struct {
	subscription
	source *Source
	sink   model.Sink
	// from is where the next poll starts.
	from time.Time
	// seen holds when each record was last returned.
	seen    map[[sha256.Size]byte]time.Time
	resumed bool
}

func newPoller(s *Source, sub subscription, sink model.Sink) *poller {
	return &poller{subscription: sub, source: s, sink: sink, from: time.Now().Add(-lookback), seen: map[[sha256.Size]byte]time.Time{}}
}

func (p *poller) run(ctx context.Context) {
	publisher := p.source.activityPublisher(p.id)
	ticker := time.NewTicker(p.source.options.ActivityInterval)
	defer ticker.Stop()
	for {
		err := p.poll(ctx)
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			publisher.Listed()
		} else if publisher.Failure() == "" {
			publisher.Unreadable(p.source.options.explain(err))
		}
		_ = publisher.Send(ctx, p.sink) // It fails only when the daemon stops, which also ends ctx.
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (p *poller) poll(ctx context.Context) error {
	if err := p.resume(ctx); err != nil {
		return err
	}
	began := time.Now()
	from := later(p.from, began.Add(-maxWindow))
	maps.DeleteFunc(p.seen, func(_ [sha256.Size]byte, at time.Time) bool { return at.Before(from.Add(-overlap)) })
	for last := false; !last; from = from.Add(slice) {
		to := from.Add(slice)
		// The last slice reaches past now, since Azure's clock may be ahead.
		if last = to.After(began.Add(-overlap)); last {
			to = began.Add(time.Minute)
		}
		path, query := activityBetween(p.id, from, to)
		err := p.reader.client.List(arm.Patiently(ctx), path, query, func(events []json.RawMessage) error { return p.handle(ctx, events, began) })
		if err != nil {
			return err
		}
		if p.from = to; last {
			p.from = began.Add(-overlap)
		}
		p.save(ctx, p.from.Add(overlap))
	}
	return nil
}

func (p *poller) resume(ctx context.Context) error {
	if p.resumed || p.source.checkpoints == nil {
		return nil
	}
	stored, err := p.source.checkpoints.Checkpoints(ctx, activityScope(p.id))
	if err != nil {
		return fmt.Errorf("reading where the last poll ended: %w", err)
	}
	for _, checkpoint := range stored {
		if from := time.Unix(checkpoint.Sequence, 0).Add(-overlap); from.Before(p.from) {
			p.from = from
		}
	}
	p.resumed = true
	return nil
}

// save only logs a failure: an older checkpoint repeats records, and loses none.
func (p *poller) save(ctx context.Context, polled time.Time) {
	if p.source.checkpoints == nil {
		return
	}
	err := p.source.checkpoints.SaveCheckpoint(ctx, model.Checkpoint{Source: activityScope(p.id), Partition: "poll", Sequence: polled.Unix()})
	if err != nil && ctx.Err() == nil {
		p.source.options.Logger.Warn("cannot save how far the activity log has been read", "subscription", p.id, "error", err)
	}
}

func (p *poller) handle(ctx context.Context, events []json.RawMessage, now time.Time) error {
	var records []activitylog.Record
	var rejects []model.Reject
	isNew := func(key [sha256.Size]byte) bool {
		_, old := p.seen[key]
		p.seen[key] = now
		return !old
	}
	for _, event := range events {
		decoded, bad := activitylog.Decode(event)
		for _, r := range decoded {
			if a, ok := p.source.catalog.Activity(r); ok && (p.source.worthReading(a) || a.Evidence()) &&
				isNew(sha256.Sum256(fmt.Append(nil, r.Time.UnixNano(), r.ResourceID, " ", r.Operation, " ", r.Status, " ", r.CorrelationID))) {
				records = append(records, r)
			}
		}
		if len(bad) > 0 {
			if key := sha256.Sum256(event); isNew(key) {
				rejects = append(rejects, model.Reject{Where: fmt.Sprintf("%s, event %x", activityScope(p.id), key[:8]), Reason: bad[0].Error()})
			}
		}
	}
	return p.source.HandleRecords(ctx, p.sink, records, rejects)
}
