package kubernetes

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// patience is how long a listing of the cluster waits for optional kinds once no page of any kind has come.
	patience = 5 * time.Second
	// listingTurns is how many custom kinds are listed at once. Each has a page in memory.
	listingTurns = 4
	// longestTurn keeps kinds that hang from holding up the others.
	longestTurn = time.Second
)

var errSlow = errors.New("the API server is slow to serve it")

// stopWaiting sets aside the optional kinds that alone hold up a listing, as behind a dead
// conversion webhook. Their feeds go on. It returns once the cluster is listed.
func (s *state) stopWaiting(ctx context.Context) error {
	for done := false; !done; {
		if err := pause(ctx, time.Second); err != nil {
			return err
		}
		s.update(func() {
			if done = s.publisher.Readable(); done || time.Since(s.pageAt) < patience {
				return
			}
			kinds := slices.Collect(maps.Values(s.awaited))
			if s.discovering || slices.ContainsFunc(kinds, func(k kind) bool { return !k.optional() }) {
				// The whole server may be slow.
				s.pageAt = time.Now()
				return
			}
			for _, k := range kinds {
				s.setAside(k, withheld, errSlow)
			}
		})
	}
	return nil
}

func (s *state) notePage() { s.update(func() { s.pageAt = time.Now() }) }

// takeTurn waits until a custom kind may read a page. The turn lasts until end, or
// for longestTurn if the page has not come by then: a page that has come is in memory.
func (c *clients) takeTurn(ctx context.Context) (came func() bool, end func()) {
	select {
	case c.turns <- struct{}{}:
		end = sync.OnceFunc(func() { <-c.turns })
	case <-ctx.Done():
		end = func() {}
	}
	return time.AfterFunc(longestTurn, end).Stop, end
}
