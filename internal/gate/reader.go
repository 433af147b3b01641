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
	"github.com/watcherd/watcherd/sources/kubernetes/translate"
)

// reader runs the sources and feeds the engine. Only the goroutine that calls read touches it.
type reader struct {
	Options
	engine *engine.Engine
	scopes map[string]*scope
	// recordKinds are the kinds of Helm's own records, without which what it installed can still be judged.
	recordKinds map[string]bool
	// rejects are the malformed objects of the present read, and earlierRejects those of the one before.
	rejects, earlierRejects map[model.Reject]bool
}

func newReader(options Options, judge *engine.Engine) *reader {
	rd := &reader{Options: options, engine: judge, recordKinds: map[string]bool{}}
	for _, k := range translate.Kinds() {
		if k.Helm {
			rd.recordKinds[k.Describe().Name] = true
		}
	}
	return rd
}

// scope is how one source has fared in the present read.
type scope struct {
	synced             bool
	unlisted, optional []string
	// failure is why it cannot be read, and failedAt since when.
	failure  string
	failedAt time.Time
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
func (rd *reader) read(ctx context.Context, done func() bool) bool {
	rd.earlierRejects, rd.rejects = rd.rejects, map[model.Reject]bool{}
	rd.scopes = map[string]*scope{}
	for _, id := range rd.Sources.Scopes() {
		rd.scopes[id] = &scope{}
		rd.engine.Observe(rd.Now(), model.Observation{Scope: id, Unreadable: "its source has not been read again yet"})
	}
	ctx, stop := context.WithTimeout(ctx, rd.Timeout)
	observations, stopped := make(sink), make(chan struct{})
	var failure error
	go func() {
		defer close(stopped)
		failure = rd.Sources.Run(ctx, observations)
	}()
	defer func() {
		stop()
		<-stopped
	}()
	ticker := time.NewTicker(assessEvery)
	defer ticker.Stop()
	for ctx.Err() == nil && !done() {
		select {
		case o := <-observations:
			rd.observe(o)
		case <-ticker.C:
		case <-stopped:
			if ctx.Err() == nil {
				for id := range rd.scopes {
					rd.observe(model.Observation{Scope: id, Unreadable: fmt.Sprint("the source stopped: ", failure)})
				}
			}
			return false
		}
	}
	return ctx.Err() == nil
}

// readOnce reports whether every scope was listed.
func (rd *reader) readOnce(ctx context.Context) bool {
	rd.read(ctx, func() bool { return rd.answered(rd.hold()) })
	return len(rd.unread()) == 0
}

func (rd *reader) observe(o model.Observation) {
	for _, reject := range o.Rejects {
		// One that a rule cannot judge is also a resource, which counts only if it is selected.
		if !slices.ContainsFunc(o.Resources, func(r model.Resource) bool { return r.ID == reject.Where }) {
			rd.rejects[reject] = true
		}
	}
	switch s := rd.scopes[o.Scope]; {
	case s == nil:
	case o.Unreadable != "":
		s.failure, s.failedAt = o.Unreadable, cmp.Or(s.failedAt, rd.Now())
	case o.Synced:
		if !s.synced {
			o.Gone = append(o.Gone, rd.absentFrom(o)...)
		}
		*s = scope{synced: true, unlisted: o.Unlisted, optional: o.Optional}
	}
	rd.engine.Observe(rd.Now(), o)
}

// absentFrom returns what an earlier read had and a first listing lacks. A restarted source cannot report those as gone.
func (rd *reader) absentFrom(listing model.Observation) []string {
	listed := map[string]bool{}
	for _, r := range listing.Resources {
		listed[r.ID] = true
	}
	var gone []string
	for _, s := range rd.engine.Statuses() {
		if s.Scope == listing.Scope && !listed[s.Resource.ID] && !engine.Unlisted(listing.Unlisted, s.Resource.Kind) {
			gone = append(gone, s.Resource.ID)
		}
	}
	return gone
}

func (s *scope) readable() bool { return s != nil && s.synced && s.failure == "" }

// answered reports whether each scope is readable, or has failed for longer than maxWait.
func (rd *reader) answered(maxWait time.Duration) bool {
	for _, s := range rd.scopes {
		if !s.readable() && (s.failure == "" || rd.Now().Sub(s.failedAt) < maxWait) {
			return false
		}
	}
	return true
}

func (rd *reader) unread() []string {
	var unread []string
	for _, id := range rd.Sources.Scopes() {
		if s := rd.scopes[id]; s.failure != "" {
			unread = append(unread, id+" cannot be read: "+s.failure)
		} else if !s.synced {
			unread = append(unread, id+" has not been listed yet")
		}
	}
	return unread
}

// unreadableKinds names the kinds that cannot be read, and so could hide a fault.
func (rd *reader) unreadableKinds(helmMatters bool) []string {
	var unreadableKinds []string
	explained := map[string]bool{}
	for _, f := range rd.Forbidden {
		if !f.OnlyHelm || helmMatters {
			unreadableKinds, explained[f.Scope] = append(unreadableKinds, f.String()), true
		}
	}
	for _, id := range rd.Sources.Scopes() {
		kinds := slices.DeleteFunc(slices.Clone(rd.scopes[id].unlisted), func(kind string) bool {
			return rd.recordKinds[kind] && !helmMatters || slices.Contains(rd.scopes[id].optional, kind)
		})
		if len(kinds) > 0 && !explained[id] {
			unreadableKinds = append(unreadableKinds, id+": these kinds cannot be listed: "+strings.Join(kinds, ", ")+"; `watcherd doctor` says why, and what to grant")
		}
	}
	return unreadableKinds
}

// mostKindsNamed keeps a note short where hundreds of custom kinds are not granted.
const mostKindsNamed = 10

// unjudgedKinds has a note for each scope with optional kinds that cannot be read.
func (rd *reader) unjudgedKinds() (notes []string) {
	for _, id := range rd.Sources.Scopes() {
		if names := some(rd.scopes[id].optional, mostKindsNamed); names != "" {
			notes = append(notes, id+": these kinds cannot be listed, and were not judged: "+names+"; `watcherd doctor` says why")
		}
	}
	return notes
}

// malformed returns the objects that could not be understood. Any of them might be selected, unless it is known to be elsewhere.
func (rd *reader) malformed(elsewhere func(model.Reject) bool) (counted, excused []string) {
	for reject := range rd.rejects {
		text := reject.Where + " could not be understood: " + reject.Reason
		if rd.IgnoreExisting && rd.earlierRejects[reject] || elsewhere(reject) {
			excused = append(excused, text)
		} else {
			counted = append(counted, text)
		}
	}
	slices.Sort(counted)
	slices.Sort(excused)
	return counted, excused
}
