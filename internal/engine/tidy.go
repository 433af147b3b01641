package engine

import "time"

// tidyEvery is how often what has expired is let go. It is the only walk over everything.
const tidyEvery = 10 * time.Minute

func (e *Engine) tidy() {
	if e.now.Sub(e.tidiedAt) < tidyEvery {
		return
	}
	e.tidiedAt = e.now
	oldest := e.now.Add(-e.options.Graces.Event - tidyEvery)
	e.journal.forget(oldest)
	e.forgetReports(oldest)
	span := e.memorySpan()
	tooOld := func(ended time.Time) bool { return e.now.Sub(ended) > span }
	for id, i := range e.incidents {
		if len(i.members) == 0 && tooOld(i.ResolvedAt) {
			delete(e.incidents, id)
			e.output.expired.add(id)
		}
	}
	for _, s := range e.subjects {
		for family, run := range s.Outages {
			if s.Tracks[family] == nil && tooOld(run.EndedAt) {
				delete(s.Outages, family)
				e.output.subjects.add(s.key)
			}
		}
		if s.gone && len(s.Tracks) == 0 && tooOld(s.Last.ResolvedAt) {
			e.forget(s)
		}
	}
}
