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
)

// listingTimeout bounds one listing with all its retries.
const listingTimeout = 3 * time.Minute

// Listing holds every object of a scope in a timeline's form, by a key that stays with the object.
type Listing map[string]json.RawMessage

// Options describe a source.
type Options struct {
	// Source and Scope are a timeline line's: "aws" and the account's id.
	Source, Scope string
	Translator    model.Translator
	List          func(context.Context) (Listing, error)
	// Interval is the pause between listings. The default is a minute.
	Interval time.Duration
	// Recorder and Logger may be nil.
	Recorder model.Recorder
	Logger   *slog.Logger
}

type poller struct {
	Options
	last           Listing
	listed, outage bool
}

// Run returns nil when ctx ends, and before that only if the sink has stopped.
func Run(ctx context.Context, sink model.Sink, options Options) error {
	p := &poller{Options: options, last: Listing{}}
	p.Logger = cmp.Or(p.Logger, slog.New(slog.DiscardHandler)).With("source", p.Source, "scope", p.Scope)
	for {
		limited, cancel := context.WithTimeout(ctx, listingTimeout)
		listing, err := p.List(limited)
		cancel()
		if ctx.Err() != nil {
			return nil
		}
		var o model.Observation
		if err != nil {
			o = p.fail(err)
		} else {
			o = p.compare(listing)
		}
		if o.Synced || o.Unreadable != "" || len(o.Resources)+len(o.Gone)+len(o.Rejects) > 0 {
			if err := sink.Observe(ctx, o); err != nil && ctx.Err() == nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(cmp.Or(max(p.Interval, 0), time.Minute)):
		}
	}
}

func (p *poller) fail(err error) model.Observation {
	o := p.Translator.Flush()
	o.Unreadable = model.Clip(model.Printable(err.Error()), 500)
	if !p.outage {
		p.Logger.Warn("cannot read the source", "error", o.Unreadable)
		p.record(model.Line{Error: o.Unreadable})
	}
	p.outage = true
	return o
}

func (p *poller) compare(listing Listing) model.Observation {
	var rejects []model.Reject
	apply := func(key string, object json.RawMessage, deleted bool) bool {
		if err := p.Translator.Apply(object, deleted); err != nil {
			rejects = append(rejects, model.Reject{Where: p.Source + " " + key, Reason: err.Error()})
			return false
		}
		p.record(model.Line{Object: object, Deleted: deleted})
		return true
	}
	for _, key := range slices.Sorted(maps.Keys(p.last)) {
		if _, present := listing[key]; !present {
			apply(key, p.last[key], true)
			delete(p.last, key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(listing)) {
		if object := listing[key]; !bytes.Equal(object, p.last[key]) && apply(key, object, false) {
			p.last[key] = object
		}
	}
	o := p.Translator.Flush()
	o.Rejects = rejects
	if o.Synced = !p.listed || p.outage; o.Synced {
		p.Logger.Info("listed the source", "objects", len(listing))
		p.record(model.Line{Synced: !p.listed, Readable: p.listed})
	}
	p.listed, p.outage = true, false
	return o
}

func (p *poller) record(line model.Line) {
	if p.Recorder != nil {
		line.Source, line.Scope = p.Source, p.Scope
		p.Recorder.Record(line)
	}
}
