package providers

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/watcherd/watcherd/model"
)

// Sources are the configured sources, used as one.
type Sources []Source

// Scopes has one for each thing that is read: a cluster, a subscription, a log.
// It leaves out [Sources.PartialScopes].
func (s Sources) Scopes() []string {
	var scopes []string
	for _, source := range s {
		scopes = append(scopes, source.Scopes()...)
	}
	partials := s.PartialScopes()
	return slices.DeleteFunc(scopes, func(scope string) bool { return partials[scope] != "" })
}

// PartialScopes maps each scope that only reports a failure of part of another,
// such as one kind in a cluster, to that other scope.
func (s Sources) PartialScopes() map[string]string {
	scopes := map[string]string{}
	for _, source := range only[partial](s) {
		maps.Copy(scopes, source.PartialScopes())
	}
	return scopes
}

// Run runs every source until ctx ends or one of them fails.
func (s Sources) Run(ctx context.Context, sink model.Sink) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, source := range s {
		group.Go(func() error { return source.Run(ctx, sink) })
	}
	return group.Wait()
}

// Sweep has the sources that cannot watch list everything again.
func (s Sources) Sweep() {
	for _, source := range only[refreshable](s) {
		source.Sweep()
	}
}

// Refresh has the sources that cannot watch read these resources soon.
func (s Sources) Refresh(ids []string) {
	for _, source := range only[refreshable](s) {
		source.Refresh(ids)
	}
}

// Poll is Sweep and then Refresh.
func (s Sources) Poll(ids []string) {
	s.Sweep()
	s.Refresh(ids)
}

// Lag returns how many events wait in each partition of a stream. It is empty if no stream is read.
func (s Sources) Lag() map[string]int64 {
	lag := map[string]int64{}
	for _, source := range only[lagging](s) {
		maps.Copy(lag, source.Lag())
	}
	return lag
}

// only returns the sources that implement T.
func only[T any](sources Sources) []T {
	var found []T
	for _, source := range sources {
		if t, ok := source.(T); ok {
			found = append(found, t)
		}
	}
	return found
}
