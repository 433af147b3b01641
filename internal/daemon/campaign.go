package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/watcherd/watcherd/store"
)

// renewals is how many times in a lease's length it is renewed, or asked for.
const renewals = 5

// campaign leads whenever it can, until ctx ends. Whatever ends a term, the
// next one starts from the store, as after a crash.
func (d *daemon) campaign(ctx context.Context) {
	host, _ := os.Hostname()
	holder := fmt.Sprintf("%s/%d", host, os.Getpid())
	interval := d.Config.Lease / renewals
	following, failures := false, 0
	for wait := time.Duration(0); pause(ctx, wait); {
		wait = interval
		leading, err := d.store.Lead(ctx, holder, d.Config.Lease)
		switch {
		case ctx.Err() != nil && err != nil:
		case errors.Is(err, store.ErrNotLeader):
			// A follower commits nothing, so a commit that failed no longer counts.
			d.noteStore(nil)
			d.storeHealth.note(storeLease, nil)
			d.progress.stepped()
			d.sourceHealth.begin(nil, nil)
			if !following {
				d.Logger.Info("standing by: another replica leads")
			}
			following = true
		case err != nil:
			d.storeHealth.note(storeLease, err)
		default:
			d.storeHealth.note(storeLease, nil)
			began := d.Now()
			err := d.lead(ctx, leading)
			if following = false; ctx.Err() != nil {
				return
			}
			d.Logger.Warn("stopped leading; watching goes on from what is stored", "error", err)
			// Each term lists everything, so terms that fail at once must not follow each other closely.
			if failures++; d.Now().Sub(began) > 4*d.Config.Lease {
				failures = 0
			}
			wait = interval << min(failures, 4)
		}
	}
}

func (d *daemon) lead(ctx context.Context, leading *store.Store) error {
	d.metrics.leader.Set(1)
	defer d.metrics.leader.Set(0)
	d.progress.termBegan.Store(new(d.Now()))
	defer d.progress.termBegan.Store(nil)
	defer func() {
		// This only spares the next leader its wait, so it is not tried for long.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_ = leading.Resign(ctx)
	}()
	if leading.Shared() {
		d.Logger.Info("leading")
	}
	return (&term{daemon: d, store: leading}).run(ctx)
}

// keepLease returns when the lease is lost or may have been, or when another replica would make better use of it.
func (t *term) keepLease(ctx context.Context) error {
	for expires := t.Now().Add(t.Config.Lease); pause(ctx, t.Config.Lease/renewals); {
		if problem := t.progress.hung(); problem != "" {
			return errors.New(problem)
		}
		asked := t.Now()
		attempt, cancel := context.WithTimeout(ctx, max(expires.Sub(asked), time.Second))
		err := t.store.Renew(attempt)
		cancel()
		switch {
		case ctx.Err() != nil:
		case errors.Is(err, store.ErrNotLeader):
			return err
		case err == nil:
			t.storeHealth.note(storeLease, nil)
			expires = asked.Add(t.Config.Lease)
		default:
			if t.storeHealth.note(storeLease, err); !t.Now().Before(expires) {
				return fmt.Errorf("the lease ran out: %w", err)
			}
		}
	}
	return nil
}
