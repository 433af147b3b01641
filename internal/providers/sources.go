package providers

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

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

// Logs returns a container's last lines, redacted. With an error it may still have the termination message.
func (s Sources) Logs(ctx context.Context, request model.LogRequest) ([]string, error) {
	for _, source := range only[cluster](s) {
		if source.Scope() == request.Scope {
			return source.Logs(ctx, request.Container)
		}
	}
	return nil, nil
}

// Identities returns what each cluster is known by, whatever its name, by its scope. It is empty for one that does not say in time.
func (s Sources) Identities(ctx context.Context) map[string]string {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	clusters := only[cluster](s)
	found := make([]string, len(clusters))
	var asking sync.WaitGroup
	for i, source := range clusters {
		asking.Go(func() { found[i], _ = source.Identity(ctx) })
	}
	asking.Wait()
	identities := map[string]string{}
	for i, source := range clusters {
		identities[source.Scope()] = found[i]
	}
	return identities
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
