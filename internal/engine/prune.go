package engine

import "time"

// pruneEvery is how often expired state is dropped. That is the daemon's only walk over everything.
const pruneEvery = 10 * time.Minute

func (e *Engine) prune() {
	if e.now.Sub(e.prunedAt) < pruneEvery {
		return
	}
	e.prunedAt = e.now
	oldest := e.now.Add(-e.options.Graces.Event - pruneEvery)
	e.journal.forget(oldest)
	e.forgetReports(oldest)
	e.pruneRollouts()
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
		if s.gone && len(s.Tracks) == 0 && tooOld(s.last().ResolvedAt) {
			e.forget(s)
		}
	}
}
