package notify

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify/internal/news"
)

// members returns all of an incident's findings.
func (l *lane) members(ctx context.Context, a model.Alert) (members []model.Finding, err error) {
	switch {
	case a.SymptomCount > len(a.Symptoms):
		members, err = l.Store.Members(ctx, a.Incident.ID)
	case a.Root.ID == "":
		members = slices.Clone(a.Symptoms)
	default:
		members = slices.Concat([]model.Finding{a.Root}, a.Symptoms)
	}
	l.rowsRead += len(members)
	return members, err
}

// own returns the members that are this destination's: those that are routed
// here, and what they turned into. If it has heard of the incident, it also
// keeps a fault that has stopped matching, so that it is not told of a false end.
func (l *lane) own(ctx context.Context, members []model.Finding, heard bool) ([]model.Finding, error) {
	mine, successor := map[string]bool{}, map[string]string{}
	for _, f := range members {
		mine[f.ID], successor[f.ID] = l.router.reaches(l.to, f), f.ReplacedBy
	}
	for _, f := range members {
		for next := f.ReplacedBy; heard && mine[f.ID] && next != "" && !mine[next]; next = successor[next] {
			mine[next] = true
		}
	}
	isMine := func(f model.Finding) bool { return mine[f.ID] }
	if heard && !slices.ContainsFunc(members, func(f model.Finding) bool { return isMine(f) && isOpen(f) }) {
		someEnded := slices.ContainsFunc(members, isMine)
		for _, f := range members {
			// Reading the past of every other team's finding would cost too much.
			if isMine(f) || someEnded && !l.reachesAtSomeSeverity(f) {
				continue
			}
			earlier, err := l.Store.Earlier(ctx, f.ID, math.MaxInt64)
			if l.rowsRead += len(earlier); err != nil {
				return nil, err
			}
			mine[f.ID] = slices.ContainsFunc(earlier, func(t model.Transition) bool { return l.router.reaches(l.to, t.Finding) })
		}
	}
	return slices.DeleteFunc(slices.Clone(members), func(f model.Finding) bool { return !isMine(f) }), nil
}

func (l *lane) reachesAtSomeSeverity(f model.Finding) bool {
	return slices.ContainsFunc([]model.Severity{model.Critical, model.Warning}, func(s model.Severity) bool {
		f.Severity = s
		return l.router.reaches(l.to, f)
	})
}

func isOpen(f model.Finding) bool { return f.State != model.Resolved }

// narrow returns an alert as this destination is to see it. The silences are those that hold.
func (l *lane) narrow(a model.Alert, members, own []model.Finding, silences []model.Silence) model.Alert {
	a.Silences, a.Unrouted = silences, len(own) == 0 && len(members) > 0
	if len(own) == 0 {
		own = slices.Clone(members)
	}
	if len(own) == 0 || a.Incident.MergedInto != "" {
		return a
	}
	part := len(own) < len(members)
	a.Elsewhere = count(members, isOpen) - count(own, isOpen)
	// A fault that turned into another is told as that one.
	present := map[string]bool{}
	for _, f := range own {
		present[f.ID] = true
	}
	if kept := slices.DeleteFunc(slices.Clone(own), func(f model.Finding) bool { return present[f.ReplacedBy] }); len(kept) > 0 {
		own = kept
	}
	audible := map[string]bool{}
	for _, f := range own {
		audible[f.ID] = news.Alerts(f) && model.Silencing(silences, f) == nil
	}
	slices.SortStableFunc(own, func(f, g model.Finding) int {
		return cmp.Or(trueFirst(audible[f.ID], audible[g.ID]), trueFirst(isOpen(f), isOpen(g)),
			g.Severity.Rank()-f.Severity.Rank(), g.ResolvedAt.Compare(f.ResolvedAt), f.Since.Compare(g.Since), cmp.Compare(f.ID, g.ID))
	})
	if part || isOpen(own[0]) && a.Incident.ResolvedAt.IsZero() {
		a.Incident = narrowIncident(a.Incident, own, part)
	}
	telling := a.Incident.Telling(own)
	if a.Acknowledgement, a.Silence = a.Acknowledging(telling...), nil; a.Incident.ResolvedAt.IsZero() {
		a.Silence = model.SilencingAll(silences, telling)
	}
	a.Mentions = map[string][]string{}
	for _, f := range own {
		if audible[f.ID] {
			a.Mentions[f.ID] = l.router.mentions(l.to, f)
		}
	}
	lead := leadOf(own, a.Incident.Root, audible)
	a.Root = own[lead]
	a.Symptoms = slices.Delete(own, lead, lead+1)
	a.SymptomCount, a.OpenSymptoms = len(a.Symptoms), count(a.Symptoms, isOpen)
	if i := slices.IndexFunc(members, func(f model.Finding) bool { return f.ID == a.Root.CausedBy }); i >= 0 {
		a.Origin = &members[i]
	}
	return a
}

// narrowIncident takes the destination's own findings with the worst first.
// Its part of an incident begins and ends with them.
func narrowIncident(i model.Incident, own []model.Finding, part bool) model.Incident {
	if i.Severity = own[0].Severity; !part {
		return i
	}
	var opened, ended time.Time
	for _, f := range own {
		if ended = later(ended, f.ResolvedAt); opened.IsZero() || f.FiredAt.Before(opened) {
			opened = f.FiredAt
		}
	}
	if i.OpenedAt = later(i.OpenedAt, opened); !isOpen(own[0]) {
		i.ResolvedAt = ended
	}
	return i
}

// leadOf chooses the finding that heads the message, from a list with the worst first.
func leadOf(own []model.Finding, root string, audible map[string]bool) int {
	worst := own[0]
	if !isOpen(worst) {
		// If the last to end only turned into another, the alert has not recovered.
		last := slices.MaxFunc(own, func(f, g model.Finding) int { return f.ResolvedAt.Compare(g.ResolvedAt) })
		if i := slices.IndexFunc(own, func(f model.Finding) bool { return f.ReplacedBy != "" && f.ResolvedAt.Equal(last.ResolvedAt) }); i >= 0 {
			return i
		}
	}
	// A cause leads its symptoms, unless it alone is silenced. Among peers the root is only the oldest.
	return max(0, slices.IndexFunc(own, func(f model.Finding) bool {
		causes := f.ID == worst.CausedBy || worst.CausedBy == "" && f.ID == root && f.Shared == (model.Evidence{})
		return causes && (audible[f.ID] || !audible[worst.ID] || !isOpen(f) && f.ReplacedBy == "")
	}))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func count(findings []model.Finding, is func(model.Finding) bool) (n int) {
	for _, f := range findings {
		if is(f) {
			n++
		}
	}
	return n
}
