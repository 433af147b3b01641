// Package gate gives one verdict on a deploy: passed, failed or could not tell.
//
// The engine decides which faults fire. The gate decides what is selected, and when
// enough is known. It passes only on a complete read that began after the command
// ended, once all that is selected has worked for a while. An unreadable source, a
// forbidden kind, a time-out and an empty selection are each "could not tell".
// It keeps no store, and reads no activity log.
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
	// Logs, if set, reads a failing container's last lines.
	Logs func(context.Context, model.LogRequest) ([]string, error)
	// Clusters returns each cluster's identity by its scope, for [Send].
	Clusters func(context.Context) map[string]string
	// Watch is the configuration's filter. Nil means all.
	Watch func(*model.Resource) bool
	// Policies cap or ignore faults for [Check]. [Verify] does not use them.
	Policies []engine.Policy
	// Forbidden is what the credentials are already known not to be allowed.
	Forbidden []Forbidden
	// Command runs the deploy. It may be nil. An error means that it did not start.
	Command func() (Run, error)
	// Tracker is nil unless the command is a tool that says what it applied.
	Tracker Tracker
	Demands Demands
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
	// IDs are those of what Terraform's or Pulumi's events say was deployed.
	IDs []string
	// Note says why those could not be read.
	Note string
	// Input is all of its standard input, if that was kept.
	Input []byte
}

const (
	// maxHold is how long health, or definite evidence, must last. It outlasts a
	// controller's answer to the last write, a container that dies as it starts and one
	// round of polling, yet lets a pass come within the promised 10 s.
	maxHold = 5 * time.Second
	// relapseHold replaces it once a version has worked and then stopped. It
	// outlasts the kubelet's first two back-offs.
	relapseHold = 30 * time.Second
	// lateWriteWindow is how long after the first listing a write still counts as the command's.
	lateWriteWindow = 10 * time.Second
	// maxDiagnosis bounds the wait for the resources that a failed command's errors name.
	maxDiagnosis = 20 * time.Second

	pollEvery   = 3 * time.Second
	assessEvery = 250 * time.Millisecond
	// maxPolled bounds the reads by id in one round. Listings cover the rest.
	maxPolled = 20
)

func (o Options) hold() time.Duration { return max(min(maxHold, o.Settle), time.Second) }

// Verify runs the command, if there is one, and waits for the verdict. Its only
// error is that of a command that did not start.
func Verify(ctx context.Context, options Options) (Result, error) {
	v := newVerifier(options, engine.VerifyMode(options.hold(), options.Settle))
	if options.Command == nil {
		return v.withLogs(ctx, v.await(ctx)), nil
	}
	if !v.readOnce(ctx) {
		return Result{Outcome: Unsure, Reason: "the state could not be read, so the command was not run", Unread: v.unread()}, nil
	}
	before := v.engine.Statuses()
	if ctx.Err() != nil {
		return Result{Outcome: Unsure, Reason: "interrupted, so the command was not run"}, nil
	}
	run, err := options.Command()
	if err != nil {
		return Result{}, err
	}
	v.recordRun(before, run)
	v.track(ctx)
	return v.withLogs(ctx, v.await(ctx)), nil
}

// Check judges one complete read, and waits for nothing to heal.
func Check(ctx context.Context, options Options) Result {
	v := newVerifier(options, engine.CheckMode())
	v.began = options.Now()
	v.readOnce(ctx)
	return v.withLogs(ctx, v.conclude(v.assess(), ""))
}

// await reads afresh until the verdict is known.
func (v *verifier) await(ctx context.Context) Result {
	v.began = v.Now()
	v.Timeout += v.Demands.Soak
	var result Result
	var polledAt time.Time
	known := v.read(ctx, func() bool {
		result = v.assess()
		if v.Progress != nil {
			v.Progress(result)
		}
		// A listing would only hold up a first read that is still under way.
		if now := v.Now(); !v.readAt.IsZero() && now.Sub(polledAt) >= pollEvery {
			polledAt = now
			v.Sources.Poll(v.idsToPoll(result))
		}
		return v.decided(result) && v.lastDemandsDecided(ctx, result)
	})
	switch {
	case known:
		return v.withStale(ctx, v.conclude(result, ""))
	case ctx.Err() != nil:
		return v.conclude(v.assess(), "interrupted")
	}
	return v.withStale(ctx, v.conclude(v.assess(), "timed out after "+v.Timeout.String()))
}

// idsToPoll names what a listing may not show: a child such as a revision, or
// a resource so new that only a read by its id finds it.
func (v *verifier) idsToPoll(result Result) []string {
	var waiting, affected []string
	for _, item := range result.Items {
		if item.State == Waiting || item.State == Unknown {
			waiting = append(waiting, item.Resource.ID)
		} else if item.Changed {
			affected = append(affected, item.Resource.ID)
		}
	}
	ids := slices.Concat(v.Selection.Resources, v.failedOn, waiting, affected)
	// An id in the output that no listing has is polled for as long as it could still count.
	if v.Now().Sub(v.readAt) < lateWriteWindow {
		ids = append(ids, v.impact.unseen()...)
	}
	return ids[:min(len(ids), maxPolled)]
}
