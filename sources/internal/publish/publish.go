// Package publish tells a source's sink how a scope stands, and records the same in a timeline.
//
// A source says what it has read, when its listing is complete and when it
// cannot read. The [Publisher] holds resources back until the scope is listed,
// and records each change of state once.
package publish

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/util/redact"
)

// maxRejects bounds the rejects that wait to be sent, and those that are remembered so as not to be sent again.
const maxRejects = 1000

// Options describe one scope.
type Options struct {
	// Scope is the scope's id.
	Scope string
	// Translator holds the scope's objects. It is nil for a scope that is only readable or not.
	Translator model.Translator
	// Recorder may be nil.
	Recorder model.Recorder
	// Source and Name are the "source" and "scope" of its timeline lines.
	Source, Name string
}

// Publisher speaks for one scope, for one run of its source. It is not safe for concurrent use.
type Publisher struct {
	options Options
	// listed is set for good by the first complete listing.
	listed bool
	// failure is why the scope cannot be read, or empty.
	failure            string
	withheld, unlisted []string
	// unsent is set while the sink has not heard the present state.
	unsent bool
	// announced is set while the last that the sink heard is that the scope is readable.
	announced bool
	// recorded is set once the run has a line in the timeline.
	recorded bool

	rejects  []model.Reject
	rejected map[model.Reject]bool
}

// New returns the publisher of a scope that is not listed yet.
func New(options Options) *Publisher { return &Publisher{options: options} }

// WasListed reports whether the scope has been listed in this run.
func (p *Publisher) WasListed() bool { return p.listed }

// Readable reports whether the scope has been listed, and has not failed since.
func (p *Publisher) Readable() bool { return p.listed && p.failure == "" }

// Unannounced reports whether the scope is readable, and the sink has yet to hear so.
func (p *Publisher) Unannounced() bool { return p.Readable() && !p.announced }

// Failure is why the scope cannot be read, or empty.
func (p *Publisher) Failure() string { return p.failure }

// Object records an object that the translator has taken, or has dropped as gone. Only its error text may still hold a secret.
func (p *Publisher) Object(object json.RawMessage, deleted bool) {
	if p.options.Recorder != nil {
		p.record(model.Line{Object: redact.JSON(object), Deleted: deleted})
	}
}

// Reject reports malformed input, once however often it is read.
func (p *Publisher) Reject(rejects ...model.Reject) {
	for _, reject := range rejects {
		if p.rejected[reject] || len(p.rejects) == maxRejects {
			continue
		}
		if p.rejected == nil || len(p.rejected) == maxRejects {
			p.rejected = map[model.Reject]bool{}
		}
		p.rejected[reject] = true
		p.rejects = append(p.rejects, reject)
	}
}

// Listed says that the scope is readable, and that the translator has all that is in it.
func (p *Publisher) Listed() { p.ListedExcept(nil, nil) }

// ListedExcept is Listed for a scope in which some kinds cannot be read. withheld
// names them for [model.Line], and unlisted for [model.Observation].
func (p *Publisher) ListedExcept(withheld, unlisted []string) {
	switch {
	case !p.listed:
		p.record(model.Line{Synced: true, Withheld: withheld})
	case p.failure != "":
		p.record(model.Line{Readable: true, Withheld: withheld})
	case slices.Equal(withheld, p.withheld) && slices.Equal(unlisted, p.unlisted):
		return
	default:
		// The list is never nil, so that an empty one is written too.
		p.record(model.Line{Withheld: append([]string{}, withheld...)})
	}
	p.listed, p.failure, p.withheld, p.unlisted, p.unsent = true, "", withheld, unlisted, true
}

// Unreadable says that the scope cannot be read until it is next listed. The reason must hold no secret.
func (p *Publisher) Unreadable(reason string) {
	if reason != p.failure {
		p.record(model.Line{Error: reason, UntilReadable: true})
	}
	p.failure, p.unsent = reason, true
}

// SetFailure is Listed for an empty reason, and Unreadable for a new one.
func (p *Publisher) SetFailure(reason string) {
	if reason == "" {
		p.Listed()
	} else if reason != p.failure {
		p.Unreadable(reason)
	}
}

// Reason makes an error one short, printable line, less its secrets.
func Reason(err error) string {
	return model.Clip(redact.Message(model.Printable(err.Error())), 500)
}

// Next returns what the sink has not heard, if there is any. Resources wait until
// the scope is readable, since a Service whose pods are not listed yet looks broken.
func (p *Publisher) Next() (o model.Observation, news bool) {
	news, p.unsent = p.unsent, false
	if p.announced = p.Readable(); !p.announced {
		return model.Observation{Scope: p.options.Scope, Unreadable: p.failure}, news
	}
	if p.options.Translator != nil {
		o = p.options.Translator.Flush()
	}
	o.Scope = p.options.Scope
	o.Rejects, p.rejects = append(o.Rejects, p.rejects...), nil
	if news {
		o.Synced, o.Unlisted = true, p.unlisted
	}
	return o, news || len(o.Resources)+len(o.Gone)+len(o.Changes)+len(o.Rejects) > 0
}

// Send gives the sink what [Publisher.Next] returns. If that fails, the next call repeats the scope's state.
func (p *Publisher) Send(ctx context.Context, sink model.Sink) error {
	o, news := p.Next()
	if !news {
		return nil
	}
	err := sink.Observe(ctx, o)
	p.unsent = err != nil
	return err
}

func (p *Publisher) record(line model.Line) {
	if p.options.Recorder == nil {
		return
	}
	line.Source, line.Scope = p.options.Source, p.options.Name
	// A recording is appended to, so a replay must be told where this run's listing begins.
	line.Listing = !p.recorded && p.options.Translator != nil
	p.recorded = true
	p.options.Recorder.Record(line)
}
