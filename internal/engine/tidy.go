package engine

import (
	"slices"
	"time"
)

// tidyEvery is how often what has expired is let go. It is the only walk over everything.
const tidyEvery = 10 * time.Minute

func (e *Engine) tidy() {
	if e.now.Sub(e.tidiedAt) < tidyEvery {
		return
	}
	e.tidiedAt = e.now
	e.forgetJournal(e.now.Add(-e.options.Graces.Event - tidyEvery))
	tooOld := func(resolved time.Time) bool { return e.now.Sub(resolved) > e.options.Graces.Recurrence }
	for id, i := range e.incidents {
		if len(i.members) == 0 && tooOld(i.ResolvedAt) {
			delete(e.incidents, id)
			e.output.expired.add(id)
		}
	}
	for _, s := range e.subjects {
		if s.gone && len(s.Tracks) == 0 && tooOld(s.Last.ResolvedAt) {
			e.forget(s)
		}
	}
	for key, leaders := range e.leaders {
		if e.leaders[key] = slices.DeleteFunc(leaders, func(t *track) bool { return !leads(t, key) }); len(e.leaders[key]) == 0 {
			delete(e.leaders, key)
		}
	}
}
