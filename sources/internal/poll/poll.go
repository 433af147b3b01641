// Package poll runs a source that has no events, and so lists its scope over and over.
//
// Only a listing that succeeds whole counts: what it lacks is gone. One that
// fails makes the scope Unreadable and changes nothing else, until the next
// that succeeds. An object that cannot be understood is a reject, and the
// resource that it describes stays as it was.
package poll

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/publish"
)

// listingTimeout bounds one listing with all its retries.
const listingTimeout = 3 * time.Minute

// Listing holds every object of a scope in a timeline's form, by a key that stays with the object.
type Listing map[string]json.RawMessage

// Options describe a source.
type Options struct {
	publish.Options
	List func(context.Context) (Listing, error)
	// Interval is the pause between listings. The default is a minute.
	Interval time.Duration
	// Logger may be nil.
	Logger *slog.Logger
}

type poller struct {
	Options
	publisher *publish.Publisher
	last      Listing
}

// Run returns nil when ctx ends, and before that only if the sink has stopped.
func Run(ctx context.Context, sink model.Sink, options Options) error {
	p := &poller{Options: options, publisher: publish.New(options.Options), last: Listing{}}
	p.Logger = cmp.Or(p.Logger, slog.New(slog.DiscardHandler)).With("source", p.Source, "scope", p.Name)
	for {
		limited, cancel := context.WithTimeout(ctx, listingTimeout)
		listing, err := p.List(limited)
		cancel()
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			p.fail(publish.Reason(err))
		} else {
			p.compare(listing)
		}
		if err := p.publisher.Send(ctx, sink); err != nil && ctx.Err() == nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(cmp.Or(max(p.Interval, 0), time.Minute)):
		}
	}
}

func (p *poller) fail(reason string) {
	if p.publisher.Failure() == "" {
		p.Logger.Warn("cannot read the source", "error", reason)
	}
	p.publisher.Unreadable(reason)
}

// compare applies what differs from the last listing.
func (p *poller) compare(listing Listing) {
	for _, key := range slices.Sorted(maps.Keys(p.last)) {
		if _, present := listing[key]; !present {
			p.apply(key, p.last[key], true)
			delete(p.last, key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(listing)) {
		if object := listing[key]; !bytes.Equal(object, p.last[key]) && p.apply(key, object, false) {
			p.last[key] = object
		}
	}
	if !p.publisher.Readable() {
		p.Logger.Info("listed the source", "objects", len(listing))
	}
	p.publisher.Listed()
}

// apply reports whether the translator took the object.
func (p *poller) apply(key string, object json.RawMessage, deleted bool) bool {
	if err := p.Translator.Apply(object, deleted); err != nil {
		p.publisher.Reject(model.Reject{Where: p.Source + " " + key, Reason: err.Error()})
		return false
	}
	p.publisher.Object(object, deleted)
	return true
}
