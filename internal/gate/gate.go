// Package gate gives one verdict on a deploy: it works, it does not, or there
// is no telling.
//
// It has authority over what is selected and over when enough is known. It
// passes only on a complete read that began after the command ended, and only
// once all that is selected has worked for a while. A source that cannot be
// read, a kind that is forbidden, a wait that runs out and an empty selection
// are each "could not tell". It keeps no store, and reads no activity log.
package gate

import (
	"context"
	"slices"
	"time"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/pipeline"
)

// Sources are the live sources.
type Sources interface {
	Scopes() []string
	// Run begins with a complete listing each time that it is called, and returns when ctx ends.
	Run(ctx context.Context, sink model.Sink) error
	// Poll has the sources that cannot watch list again, and read these resources by id.
	Poll(ids []string)
}

// Options configure [Verify] and [Check].
type Options struct {
	Sources   Sources
	Selection Selection
	// Watch is the configuration's filter. Nil means all.
	Watch func(*model.Resource) bool
	// Policies cap or ignore faults for [Check]. [Verify] does not use them.
	Policies []engine.Policy
	// Forbidden is what the credentials are already known not to be allowed.
	Forbidden []Forbidden
	// Command runs the deploy. It may be nil. An error means that it did not start.
	Command func() (Run, error)
	// IgnoreExisting excuses what was at fault before the command and is unchanged by it.
	IgnoreExisting bool
	// Timeout bounds the first read, and again the wait after the command.
	Timeout time.Duration
	// Settle is how long something may stay empty, absent or unreadable before that is final.
	Settle time.Duration
	// Progress, if set, gets the verdict so far, several times a second.
	Progress func(Result)
	Now      func() time.Time
}

// Forbidden is a kind that cannot be read.
type Forbidden struct {
	Scope, Reason string
	// OnlyHelm is set if it matters only when Helm manages something in the selection.
	OnlyHelm bool
}

func (f Forbidden) String() string { return f.Scope + ": " + f.Reason }

// Run is a command that has ended.
type Run struct {
	// Report has the end of the command's output, not yet redacted.
	pipeline.Report
	// Status is the exit status: 128 and the signal's number if a signal ended it.
	Status int
}

const (
	// longestHold is how long health, or definite evidence, must last. It outlasts
	// a controller's answer to the last write, a container that dies as it starts,
	// and one round of polling, and leaves room under the promise of 10 s.
	longestHold = 5 * time.Second
	// relapseHold replaces it once a version has worked and then stopped. It
	// outlasts the kubelet's first two back-offs.
	relapseHold = 30 * time.Second
	// lateArrivals is how long after the read a change still counts as the command's.
	lateArrivals = 10 * time.Second
	// longestInquest bounds the search for what a failed command says that it failed on.
	longestInquest = 20 * time.Second

	pollEvery  = 3 * time.Second
	judgeEvery = 250 * time.Millisecond
	// mostPolled bounds the reads by id in one round. Listings cover the rest.
	mostPolled = 20
)

func (o Options) hold() time.Duration { return max(min(longestHold, o.Settle), time.Second) }

// Verify runs the command, if there is one, and waits for the verdict. Its only
// error is that of a command that did not start.
func Verify(ctx context.Context, options Options) (Result, error) {
	w := newWorld(options, engine.VerifyMode(options.hold(), options.Settle))
	j := newJudge(options, w)
	if options.Command == nil {
		return j.await(ctx), nil
	}
	if !w.readOnce(ctx) {
		return Result{Outcome: Unsure, Reason: "the state could not be read, so the command was not run", Blind: w.unread()}, nil
	}
	before := w.engine.Statuses()
	if ctx.Err() != nil {
		return Result{Outcome: Unsure, Reason: "interrupted, so the command was not run"}, nil
	}
	run, err := options.Command()
	if err != nil {
		return Result{}, err
	}
	j.follow(before, run)
	return j.await(ctx), nil
}

// Check judges one complete read, and waits for nothing to heal.
func Check(ctx context.Context, options Options) Result {
	w := newWorld(options, engine.CheckMode())
	j := newJudge(options, w)
	j.began = options.Now()
	w.readOnce(ctx)
	return j.conclude(j.assess(), "")
}

// await reads afresh until the verdict is known.
func (j *judge) await(ctx context.Context) Result {
	j.began = j.Now()
	var result Result
	var polledAt time.Time
	known := j.world.read(ctx, func() bool {
		result = j.assess()
		if j.Progress != nil {
			j.Progress(result)
		}
		// A listing would only hold up a first read that is still under way.
		if now := j.Now(); !j.readAt.IsZero() && now.Sub(polledAt) >= pollEvery {
			polledAt = now
			j.Sources.Poll(j.worthPolling(result))
		}
		return j.decided(result)
	})
	switch {
	case known:
		return j.conclude(result, "")
	case ctx.Err() != nil:
		return j.conclude(j.assess(), "interrupted")
	}
	return j.conclude(j.assess(), "timed out after "+j.Timeout.String())
}

// worthPolling names what a listing may not show: a child such as a revision, or
// a resource so new that only a read by its id finds it.
func (j *judge) worthPolling(result Result) []string {
	var waiting, claimed []string
	for _, item := range result.Items {
		if item.State == Waiting || item.State == Unknown {
			waiting = append(waiting, item.Resource.ID)
		} else if item.Changed {
			claimed = append(claimed, item.Resource.ID)
		}
	}
	ids := slices.Concat(j.Selection.Resources, j.failedOn, waiting, claimed)
	// What the output names and no listing has is tried for as long as it could still count.
	if j.Now().Sub(j.readAt) < lateArrivals {
		ids = append(ids, j.claims.unseen()...)
	}
	return ids[:min(len(ids), mostPolled)]
}
