package notify

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify/internal/news"
)

// reader reads incidents as one destination should see them, with routes and silences applied.
type reader struct {
	to     Destination
	store  Store
	router *router
	storms *stormSet
	// rowsRead counts this round's deliveries, findings and transitions.
	rowsRead int
}

// view is one incident, as one destination sees it.
type view struct {
	// alert holds only the destination's own findings.
	alert model.Alert
	// receipt is nil until the alert has a message of its own.
	receipt model.Receipt
	// wanted says that the alert deserves a message, if it has none yet.
	wanted bool
}

func (r *reader) read(ctx context.Context, incident string) (view, error) {
	v, stale, err := r.readOnce(ctx, incident)
	if err == nil && stale {
		v, _, err = r.readOnce(ctx, incident)
	}
	return v, err
}

// readOnce reports its view as stale if it had to correct a silence or an acknowledgement.
func (r *reader) readOnce(ctx context.Context, incident string) (v view, stale bool, err error) {
	a, err := r.store.Alert(ctx, incident)
	if err != nil {
		return view{}, false, err
	}
	receipt, err := r.store.Receipt(ctx, r.to.Name, incident)
	if err != nil {
		return view{}, false, err
	}
	s, _ := r.storms.find(incident)
	notified := receipt != nil || s != nil
	members, own, err := r.findings(ctx, a, notified)
	if err != nil || len(own) == 0 && !notified {
		return view{}, false, err
	}
	// A finding that has ended needs the expired silences too.
	since := time.Now()
	if a.Incident.OpenedAt.Before(since) && count(own, isOpen) < len(own) {
		since = a.Incident.OpenedAt
	}
	silences, err := r.store.Silences(ctx, since)
	if err != nil {
		return view{}, false, err
	}
	stale, err = r.uncover(ctx, a, members, own, silences, notified)
	return view{r.narrow(a, members, own, active(silences)), receipt, r.wants(a, own, silences)}, stale, err
}

func active(silences []model.Silence) []model.Silence {
	return slices.DeleteFunc(slices.Clone(silences), func(s model.Silence) bool { return !s.Active(time.Now()) })
}

// wants reports whether one of the destination's own findings is worse than info and not silenced.
// A finding that has ended counts only if all have, as when the destination was down throughout.
func (r *reader) wants(a model.Alert, own []model.Finding, silences []model.Silence) bool {
	if !a.Alerted || a.Incident.MergedInto != "" {
		return false
	}
	now, open := time.Now(), slices.ContainsFunc(own, isOpen)
	return slices.ContainsFunc(own, func(f model.Finding) bool {
		// A finding that ended during a silence is never sent.
		covers := func(s model.Silence) bool { return (s.Active(now) || s.Active(f.ResolvedAt)) && s.Covers(f) }
		// A destination's own outage is over by the time that it could be told.
		itself := f.Resource == "destination://"+r.to.Name
		ended := !isOpen(f) && (open || f.ReplacedBy != "")
		return f.Severity != model.Info && !itself && !ended && !slices.ContainsFunc(silences, covers)
	})
}

// findings returns all of an incident's findings, and those that are routed here. A destination that was
// notified also keeps those that replaced its own, or that once matched its routes: losing them would look like a recovery.
func (r *reader) findings(ctx context.Context, a model.Alert, notified bool) (members, own []model.Finding, err error) {
	if a.SymptomCount > len(a.Symptoms) {
		if members, err = r.store.Members(ctx, a.Incident.ID); err != nil {
			return nil, nil, err
		}
	} else if members = news.Findings(a); a.Root.ID == "" {
		members = members[1:]
	}
	r.rowsRead += len(members)
	mine, successor := map[string]bool{}, map[string]string{}
	for _, f := range members {
		mine[f.ID], successor[f.ID] = r.router.reaches(r.to, f), f.ReplacedBy
	}
	for _, f := range members {
		for next := f.ReplacedBy; notified && mine[f.ID] && next != "" && !mine[next]; next = successor[next] {
			mine[next] = true
		}
	}
	isMine := func(f model.Finding) bool { return mine[f.ID] }
	if notified && !slices.ContainsFunc(members, func(f model.Finding) bool { return isMine(f) && isOpen(f) }) {
		someEnded := slices.ContainsFunc(members, isMine)
		for _, f := range members {
			// Reading the history of every other team's finding would cost too much.
			if isMine(f) || someEnded && !r.reachesAtSomeSeverity(f) {
				continue
			}
			earlier, err := r.store.Earlier(ctx, f.ID, math.MaxInt64)
			if err != nil {
				return nil, nil, err
			}
			r.rowsRead += len(earlier)
			mine[f.ID] = slices.ContainsFunc(earlier, func(t model.Transition) bool { return r.router.reaches(r.to, t.Finding) })
		}
	}
	return members, slices.DeleteFunc(slices.Clone(members), func(f model.Finding) bool { return !isMine(f) }), nil
}

func (r *reader) reachesAtSomeSeverity(f model.Finding) bool {
	return slices.ContainsFunc([]model.Severity{model.Critical, model.Warning}, func(s model.Severity) bool {
		f.Severity = s
		return r.router.reaches(r.to, f)
	})
}
