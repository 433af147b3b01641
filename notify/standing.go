package notify

import (
	"context"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

// standing is where one incident stands with one destination.
type standing struct {
	// alert is narrowed to the destination's own findings.
	alert   model.Alert
	receipt model.Receipt
	// wanted says that a destination which has not heard of the alert should.
	wanted bool
	// outdated says that reading it has changed what its silences or acknowledgements cover.
	outdated bool
}

func (l *lane) load(ctx context.Context, incident string) (standing, error) {
	now, err := l.read(ctx, incident)
	if err == nil && now.outdated {
		return l.read(ctx, incident)
	}
	return now, err
}

func (l *lane) read(ctx context.Context, incident string) (standing, error) {
	a, err := l.Store.Alert(ctx, incident)
	if err != nil {
		return standing{}, err
	}
	receipt, err := l.Store.Receipt(ctx, l.to.Name, incident)
	if err != nil {
		return standing{}, err
	}
	members, err := l.members(ctx, a)
	if err != nil {
		return standing{}, err
	}
	s, _ := l.stormOf(incident)
	heard := receipt != nil || s != nil
	own, err := l.own(ctx, members, heard)
	if err != nil || len(own) == 0 && !heard {
		return standing{}, err
	}
	since := time.Now()
	if a.Incident.OpenedAt.Before(since) && slices.ContainsFunc(own, func(f model.Finding) bool { return !isOpen(f) }) {
		since = a.Incident.OpenedAt
	}
	silences, err := l.Store.Silences(ctx, since)
	if err != nil {
		return standing{}, err
	}
	outdated, err := l.uncover(ctx, a, members, own, silences, heard)
	return standing{l.narrow(a, members, own, holding(silences)), receipt, l.wants(a, own, silences), outdated}, err
}

func holding(silences []model.Silence) []model.Silence {
	return slices.DeleteFunc(slices.Clone(silences), func(s model.Silence) bool { return !s.Active(time.Now()) })
}

// wants takes one of the destination's own findings that is worse than info and
// not silenced. One that has ended counts only if they all have, as in an outage of the destination.
func (l *lane) wants(a model.Alert, own []model.Finding, silences []model.Silence) bool {
	if !a.Alerted || a.Incident.MergedInto != "" {
		return false
	}
	now, open := time.Now(), slices.ContainsFunc(own, isOpen)
	return slices.ContainsFunc(own, func(f model.Finding) bool {
		// A finding that ended under a silence stays untold.
		covers := func(s model.Silence) bool { return (s.Active(now) || s.Active(f.ResolvedAt)) && s.Covers(f) }
		// By the time that a destination could hear of its own outage, that is over.
		itself := f.Resource == "destination://"+l.to.Name
		ended := !isOpen(f) && (open || f.ReplacedBy != "")
		return f.Severity != model.Info && !itself && !ended && !slices.ContainsFunc(silences, covers)
	})
}
