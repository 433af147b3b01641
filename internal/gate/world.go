package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
)

// world is what the sources have said. Only the goroutine that calls read touches it.
type world struct {
	Options
	engine *engine.Engine
	scopes map[string]*scope
	// rejects are the malformed objects of the present read, and earlierRejects those of the one before.
	rejects, earlierRejects map[model.Reject]bool
}

// scope is how one source has fared in the present read.
type scope struct {
	synced   bool
	unlisted []string
	// failure is why it cannot be read, and failedAt since when.
	failure  string
	failedAt time.Time
}

func newWorld(options Options, mode engine.Mode) *world {
	judging := engine.Options{Mode: mode, Graces: engine.DefaultGraces(), Watch: options.Watch, Policies: options.Policies}
	return &world{Options: options, engine: engine.New(judging)}
}

type sink chan model.Observation

func (s sink) Observe(ctx context.Context, o model.Observation) error {
	select {
	case s <- o:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// read starts the sources anew, and reports whether done said yes before the
// time-out. Nothing from an earlier read is believed: a watch or a listing that
// began before the command's last write might not show it.
func (w *world) read(ctx context.Context, done func() bool) bool {
	w.earlierRejects, w.rejects = w.rejects, map[model.Reject]bool{}
	w.scopes = map[string]*scope{}
	for _, id := range w.Sources.Scopes() {
		w.scopes[id] = &scope{}
		w.engine.Observe(w.Now(), model.Observation{Scope: id, Unreadable: "its source has not been read again yet"})
	}
	ctx, stop := context.WithTimeout(ctx, w.Timeout)
	observations, stopped := make(sink), make(chan struct{})
	var failure error
	go func() {
		defer close(stopped)
		failure = w.Sources.Run(ctx, observations)
	}()
	defer func() {
		stop()
		<-stopped
	}()
	ticker := time.NewTicker(judgeEvery)
	defer ticker.Stop()
	for ctx.Err() == nil && !done() {
		select {
		case o := <-observations:
			w.observe(o)
		case <-ticker.C:
		case <-stopped:
			if ctx.Err() == nil {
				for id := range w.scopes {
					w.observe(model.Observation{Scope: id, Unreadable: fmt.Sprint("the source stopped: ", failure)})
				}
			}
			return false
		}
	}
	return ctx.Err() == nil
}

// readOnce reports whether every scope was listed.
func (w *world) readOnce(ctx context.Context) bool {
	w.read(ctx, func() bool { return w.answered(w.hold()) })
	return len(w.unread()) == 0
}

func (w *world) observe(o model.Observation) {
	for _, reject := range o.Rejects {
		w.rejects[reject] = true
	}
	switch s := w.scopes[o.Scope]; {
	case s == nil:
	case o.Unreadable != "":
		s.failure, s.failedAt = o.Unreadable, cmp.Or(s.failedAt, w.Now())
	case o.Synced:
		if !s.synced {
			o.Gone = append(o.Gone, w.absentFrom(o)...)
		}
		*s = scope{synced: true, unlisted: o.Unlisted}
	}
	w.engine.Observe(w.Now(), o)
}

// absentFrom returns what an earlier read had and a first listing lacks. A new run of a source cannot know.
func (w *world) absentFrom(listing model.Observation) []string {
	listed := map[string]bool{}
	for _, r := range listing.Resources {
		listed[r.ID] = true
	}
	var gone []string
	for _, s := range w.engine.Statuses() {
		if s.Scope == listing.Scope && !listed[s.Resource.ID] && !slices.Contains(listing.Unlisted, s.Resource.Kind) {
			gone = append(gone, s.Resource.ID)
		}
	}
	return gone
}

func (s *scope) readable() bool { return s != nil && s.synced && s.failure == "" }

// answered reports whether each scope is readable, or has failed for longer than patience.
func (w *world) answered(patience time.Duration) bool {
	for _, s := range w.scopes {
		if !s.readable() && (s.failure == "" || w.Now().Sub(s.failedAt) < patience) {
			return false
		}
	}
	return true
}

func (w *world) unread() []string {
	var unread []string
	for _, id := range w.Sources.Scopes() {
		if s := w.scopes[id]; s.failure != "" {
			unread = append(unread, id+" cannot be read: "+s.failure)
		} else if !s.synced {
			unread = append(unread, id+" has not been listed yet")
		}
	}
	return unread
}

// helmReleaseKind is optional: the workloads of a release are judged without it.
const helmReleaseKind = "Helm release"

// withheld names the kinds that could hide a fault.
func (w *world) withheld(helmMatters bool) []string {
	var withheld []string
	explained := map[string]bool{}
	for _, f := range w.Forbidden {
		if !f.OnlyHelm || helmMatters {
			withheld, explained[f.Scope] = append(withheld, f.String()), true
		}
	}
	for _, id := range w.Sources.Scopes() {
		kinds := slices.DeleteFunc(slices.Clone(w.scopes[id].unlisted), func(kind string) bool { return kind == helmReleaseKind && !helmMatters })
		if len(kinds) > 0 && !explained[id] {
			withheld = append(withheld, id+": these kinds cannot be listed: "+strings.Join(kinds, ", ")+"; `watcherd doctor` says why, and what to grant")
		}
	}
	return withheld
}

// malformed returns the objects that could not be understood. There is no telling whether one is selected.
func (w *world) malformed() (counted, excused []string) {
	for reject := range w.rejects {
		text := reject.Where + " could not be understood: " + reject.Reason
		if w.IgnoreExisting && w.earlierRejects[reject] {
			excused = append(excused, text)
		} else {
			counted = append(counted, text)
		}
	}
	slices.Sort(counted)
	slices.Sort(excused)
	return counted, excused
}
