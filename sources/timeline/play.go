package timeline

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/watcherd/watcherd/model"
)

// maxScopes bounds the translators, each of which takes memory however short its lines are.
const maxScopes = 10_000

// Options say where a timeline's lines go.
type Options struct {
	// Translator makes the translator for one source and scope.
	Translator func(source, scope string) (model.Translator, error)
	// Respell, if set, gives a second chance to an object that its translator refuses.
	Respell func(object []byte) ([]byte, error)
	// Observe gets what was seen at each moment, in time order.
	Observe func(now time.Time, seen []model.Observation) error
	// Logger, if set, is warned of keys that a timeline line does not have.
	Logger *slog.Logger
}

// Play merges the files by time and plays them. It checks every line first, so
// a bad file plays nothing. It returns the time of the last line.
func Play(ctx context.Context, files []File, options Options) (time.Time, error) {
	p := player{options: options, streams: map[streamKey]*stream{}, keys: newKeyCheck(options.Logger)}
	var cursors []*cursor
	for _, file := range files {
		c, err := p.survey(ctx, file)
		if err != nil {
			return time.Time{}, err
		}
		cursors = append(cursors, c)
	}
	var now time.Time
	for {
		c := earliest(cursors)
		if c == nil {
			return now, p.flush(now)
		}
		if err := ctx.Err(); err != nil {
			return now, err
		}
		if c.line.Time.After(now) {
			if err := p.flush(now); err != nil {
				return now, err
			}
			now = c.line.Time
		}
		p.play(c)
		if c.left--; c.left == 0 {
			c.done = true
		} else if err := c.next(); err != nil {
			return now, err
		}
	}
}

type player struct {
	options Options
	keys    *keyCheck
	streams map[streamKey]*stream
	// touched are the streams with lines at the present moment, and seen what is ready to be told.
	touched []*stream
	seen    []model.Observation
}

// cursor is a place in one file.
type cursor struct {
	*reader
	// marked is set if the file says where its listings begin or end. In one that
	// does not, the lines at start are the listing.
	marked bool
	start  time.Time
	// left counts the checked lines still to be played. A recording may have grown since.
	left int
}

func (p *player) survey(ctx context.Context, file File) (*cursor, error) {
	r, err := newReader(file)
	if err != nil {
		return nil, err
	}
	if r.done {
		return nil, fmt.Errorf("%s: the timeline is empty", file.Name)
	}
	c := &cursor{start: r.line.Time}
	first := streamKey{r.line.Source, r.line.Scope}
	for ; !r.done; c.left++ {
		key := streamKey{r.line.Source, r.line.Scope}
		if p.streams[key] == nil {
			if len(p.streams) == maxScopes {
				return nil, fmt.Errorf("%s: the timelines have more than %d scopes, the limit", r.where(), maxScopes)
			}
			translator, err := p.options.Translator(key.source, key.scope)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", r.where(), err)
			}
			p.streams[key] = &stream{translator: translator}
		}
		p.keys.check(r)
		c.marked = c.marked || r.line.Synced || r.line.Listing
		if r.line.Synced {
			p.streams[key].listingsLeft++
		}
		if err := r.next(); err != nil {
			return nil, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	p.streams[first].rejects = append(p.streams[first].rejects, r.lost...)
	c.reader, err = newReader(file)
	return c, err
}

func earliest(cursors []*cursor) *cursor {
	var first *cursor
	for _, c := range cursors {
		if !c.done && (first == nil || c.line.Time.Before(first.line.Time)) {
			first = c
		}
	}
	return first
}

func (p *player) play(c *cursor) {
	line := c.line
	if line.Logs != nil {
		p.seen = append(p.seen, model.Observation{Logs: []model.Logs{*line.Logs}})
		return
	}
	s := p.streams[streamKey{line.Source, line.Scope}]
	if !s.touched {
		s.touched = true
		p.touched = append(p.touched, s)
	}
	if line.Listing {
		s.startListing()
		s.declared = true
	}
	if line.Error != "" && line.Object == nil {
		s.unreadable, s.untilReadable, s.announced = line.Error, line.UntilReadable, false
		s.mayStartListing()
		return
	}
	if s.lastLine.IsZero() {
		p.begin(s, c)
	} else if s.complete && line.Time.Sub(s.lastLine) > longestListingPause {
		s.mayStartListing()
	}
	s.lastLine = line.Time
	if !s.untilReadable || line.Synced || line.Readable {
		s.unreadable = ""
	}
	if line.Object != nil {
		if err := p.apply(s, line); err != nil {
			s.rejects = append(s.rejects, model.Reject{Where: c.where(), Reason: err.Error()})
		}
	}
	if line.Withheld != nil || line.Synced || line.Readable {
		s.withhold(line.Withheld)
	}
	if line.Synced {
		s.listingsLeft--
		s.finishListing()
	}
}

func (p *player) apply(s *stream, line model.Line) error {
	refusal := s.translator.Apply(line.Object, line.Deleted)
	if refusal == nil || p.options.Respell == nil {
		return refusal
	}
	if object, err := p.options.Respell(line.Object); err != nil || s.translator.Apply(object, line.Deleted) != nil {
		return refusal
	}
	return nil
}

func (p *player) begin(s *stream, c *cursor) {
	s.startListing()
	switch {
	case c.marked:
	case c.line.Time.Equal(c.start), s.unreadable != "":
		s.endsNow = true
	default:
		// The scope had nothing in it at the start, so this line is news.
		s.finishListing()
		p.seen = append(p.seen, s.observation())
	}
}

func (p *player) flush(now time.Time) error {
	for _, s := range p.touched {
		if s.endsNow && s.unreadable == "" {
			s.finishListing()
		}
		s.touched = false
		p.seen = append(p.seen, s.observation())
	}
	seen := p.seen
	p.touched, p.seen = nil, nil
	if len(seen) == 0 {
		return nil
	}
	return p.options.Observe(now, seen)
}
