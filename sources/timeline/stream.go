package timeline

import (
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

// longestListingPause is longer than a source waits for any part of a listing.
// Where no line says that a listing begins, a longer pause shows that it had not begun yet.
const longestListingPause = 3 * time.Minute

type streamKey struct{ source, scope string }

// stream is the lines of one source and scope.
type stream struct {
	translator model.Translator
	// listingsLeft counts the synced lines still to come.
	listingsLeft int
	// listing is set while a listing may be under way, and declared if a line has said that one is.
	listing, declared bool
	// endsNow is set if the listing ends with the present moment.
	endsNow bool
	// complete is set once the scope has been listed, and announced while the engine knows that it is readable.
	complete, announced bool
	// lastLine is the time of the last line that was not an error. It is zero before the first.
	lastLine time.Time
	touched  bool

	unreadable string
	// untilReadable is set if only a readable or synced line ends the outage.
	untilReadable bool
	unlisted      []string
	rejects       []model.Reject
}

func (s *stream) startListing() {
	s.translator.StartListing()
	s.listing = true
}

// mayStartListing is for a point from which the next listing may begin, unless a line has said where it did.
func (s *stream) mayStartListing() {
	if s.listingsLeft > 0 && !s.declared {
		s.startListing()
	}
}

func (s *stream) finishListing() {
	if s.listing {
		s.translator.FinishListing()
	}
	s.listing, s.declared, s.complete, s.endsNow = false, false, true, false
	s.mayStartListing()
}

// withhold says that these kinds cannot be read, and that all others can.
func (s *stream) withhold(kinds []string) {
	before := s.unlisted
	if w, ok := s.translator.(model.Withholder); ok {
		w.WithholdOnly(kinds)
		kinds = w.Unlisted()
	}
	s.unlisted = kinds
	s.announced = s.announced && slices.Equal(kinds, before)
}

func (s *stream) observation() model.Observation {
	var o model.Observation
	// A listing under way is held back, as its source held it back.
	if !s.declared || s.unreadable != "" {
		o = s.translator.Flush()
	}
	o.Rejects, s.rejects = append(o.Rejects, s.rejects...), nil
	o.Unreadable = s.unreadable
	if s.unreadable == "" && s.complete && !s.declared && !s.announced {
		o.Synced, o.Unlisted, s.announced = true, s.unlisted, true
	}
	return o
}
