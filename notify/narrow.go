package notify

import (
	"cmp"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify/internal/news"
)

func isOpen(f model.Finding) bool { return f.State != model.Resolved }

// narrow rebuilds an alert from the destination's own findings. The silences are the active ones.
func (r *reader) narrow(a model.Alert, members, own []model.Finding, silences []model.Silence) model.Alert {
	a.Silences, a.Unrouted = silences, len(own) == 0 && len(members) > 0
	if len(own) == 0 {
		own = slices.Clone(members)
	}
	if len(own) == 0 || a.Incident.MergedInto != "" {
		return a
	}
	part := len(own) < len(members)
	a.Elsewhere = count(members, isOpen) - count(own, isOpen)
	// Leave out a finding if the one that replaced it is here too.
	present := map[string]bool{}
	for _, f := range own {
		present[f.ID] = true
	}
	if kept := slices.DeleteFunc(slices.Clone(own), func(f model.Finding) bool { return present[f.ReplacedBy] }); len(kept) > 0 {
		own = kept
	}
	notifies := map[string]bool{}
	for _, f := range own {
		notifies[f.ID] = news.Alerts(f) && model.Silencing(silences, f) == nil
	}
	slices.SortStableFunc(own, func(f, g model.Finding) int {
		return cmp.Or(trueFirst(notifies[f.ID], notifies[g.ID]), trueFirst(isOpen(f), isOpen(g)),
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
		if notifies[f.ID] {
			a.Mentions[f.ID] = r.router.mentions(r.to, f)
		}
	}
	lead := leadOf(own, a.Incident.Root, notifies)
	a.Root = own[lead]
	a.Symptoms = slices.Delete(own, lead, lead+1)
	a.SymptomCount, a.OpenSymptoms = len(a.Symptoms), count(a.Symptoms, isOpen)
	if i := slices.IndexFunc(members, func(f model.Finding) bool { return f.ID == a.Root.CausedBy }); i >= 0 {
		a.Origin = &members[i]
	}
	return a
}

// narrowIncident takes the severity from the destination's own findings, which have the
// worst first. If they are only part of the incident, it takes the start and end from them too.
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
func leadOf(own []model.Finding, root string, notifies map[string]bool) int {
	worst := own[0]
	if !isOpen(worst) {
		// If the last to end was replaced by another fault, it leads, so that the alert does not read as recovered.
		last := slices.MaxFunc(own, func(f, g model.Finding) int { return f.ResolvedAt.Compare(g.ResolvedAt) })
		if i := slices.IndexFunc(own, func(f model.Finding) bool { return f.ReplacedBy != "" && f.ResolvedAt.Equal(last.ResolvedAt) }); i >= 0 {
			return i
		}
	}
	// The worst finding's cause leads, unless the cause is silenced and the worst is not.
	// Where findings only share a cause, the root is merely the oldest, and has no claim to lead.
	return max(0, slices.IndexFunc(own, func(f model.Finding) bool {
		causes := f.ID == worst.CausedBy || worst.CausedBy == "" && f.ID == root && f.Shared == (model.Evidence{})
		return causes && (notifies[f.ID] || !notifies[worst.ID] || !isOpen(f) && f.ReplacedBy == "")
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
