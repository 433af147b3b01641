package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// errWatchEnded says that a kind must be listed again, though nothing is wrong with the cluster.
var errWatchEnded = errors.New("the watch cannot resume")

// secondLook is how long a starting API server may deny what it will allow.
const secondLook = 2 * time.Second

// feed keeps the translator up to date on one kind.
type feed struct {
	kind    kind
	options Options
	clients *clients
	state   *state
	// last is how the kind was last found. It outlives an outage.
	last standing
}

// run returns an error that concerns the whole cluster.
func (f *feed) run(ctx context.Context) error {
	retry := newRetry()
	for {
		err := f.follow(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, errWatchEnded), apierrors.IsResourceExpired(err), apierrors.IsGone(err):
		case !f.concernsOnlyThisKind(err):
			return err
		default:
			if err := f.setAside(ctx, err); err != nil {
				return err
			}
		}
		if err := retry.wait(ctx); err != nil {
			return err
		}
	}
}

// setAside handles a kind that is missing or cannot be read. A starting API
// server answers 403 and 404 until it has loaded its roles and CRDs, so a change
// is believed only when it is seen twice.
func (f *feed) setAside(ctx context.Context, cause error) error {
	found := withheld
	if errors.Is(cause, errNotInstalled) {
		found = notInstalled
	}
	if f.last != undecided && f.last != found {
		f.last = undecided
		return pause(ctx, secondLook)
	}
	f.last = found
	if found == notInstalled {
		f.state.notInstalled(f.kind.name)
	} else if nothingLeft := f.state.withhold(f.kind.name, cause); nothingLeft {
		return fmt.Errorf("%w: %w", errNothingAllowed, cause)
	}
	return nil
}

func (f *feed) concernsOnlyThisKind(err error) bool {
	if errors.Is(err, errNotInstalled) || apierrors.IsForbidden(err) {
		return true
	}
	return f.kind.optional() && (apierrors.IsNotFound(err) || apierrors.IsInternalError(err) || apierrors.IsTooManyRequests(err))
}

// follow lists the kind and watches it for as long as it can. The translator
// sweeps a kind as a whole, so its namespaces start and stop together.
func (f *feed) follow(ctx context.Context) error {
	discovery, cancel := context.WithTimeout(ctx, f.options.Timeout)
	version, err := f.clients.servedVersion(discovery, f.kind)
	cancel()
	if err != nil {
		return err
	}
	selections := f.kind.selections(version, f.options.Namespaces)
	var behind atomic.Int64
	behind.Store(int64(len(selections)))
	caughtUp := func() {
		if behind.Add(-1) == 0 {
			f.last = listed
			f.state.finishKind(f.kind.name)
		}
	}
	f.state.startKind(f.kind.name)
	group, ctx := errgroup.WithContext(ctx)
	for _, selection := range selections {
		r := &reflector{selection: selection, clients: f.clients, state: f.state, timeout: f.options.Timeout, caughtUp: caughtUp}
		group.Go(func() error { return r.run(ctx) })
	}
	return group.Wait()
}
