package engine

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

const (
	// mostChanges bounds what is kept of a resource that a controller writes all day.
	mostChanges = 200
	// mostDeployments bounds the reports that are kept.
	mostDeployments = 5000
)

// journal holds the recent changes and deployment reports.
type journal struct {
	// changes are by owner, in the order that they began.
	changes     map[string][]model.Change
	deployments []model.Deployment
}

func (e *Engine) recordChange(record model.Change) {
	merged, news := e.journal.add(record)
	if !news {
		return
	}
	e.output.changes[merged.Key()] = merged
	e.stale.add(merged.Owner)
	if merged.Whole != "" {
		e.stale.add(merged.Whole)
	}
	for key := range e.graph.readers[merged.Owner] {
		e.stale.add(key)
	}
}

// add merges a record into its operation, and reports whether that told anything new.
func (j *journal) add(record model.Change) (model.Change, bool) {
	record.Time = record.Time.UTC()
	record.Began = cmp.Or(record.Began, record.Time).UTC()
	if record.Asked != nil && record.AskedAt.IsZero() {
		record.AskedAt = record.Time
	}
	if record.Whole != "" {
		j.file(partsKey(record.Whole), record)
	}
	return j.file(record.Owner, record)
}

// partsKey is where the changes to a resource's parts are filed a second time.
func partsKey(whole string) string { return "parts of " + whole }

func (j *journal) file(owner string, record model.Change) (model.Change, bool) {
	changes, key := j.changes[owner], record.Key()
	sameOperation := func(c model.Change) bool { return c.CorrelationID == record.CorrelationID && c.Key() == key }
	if i := slices.IndexFunc(changes, sameOperation); i >= 0 {
		if record = merge(changes[i], record); reflect.DeepEqual(record, changes[i]) {
			return record, false
		}
		changes = slices.Delete(changes, i, i+1)
	}
	i, _ := slices.BinarySearchFunc(changes, record, byBeginning)
	changes = slices.Insert(changes, i, record)
	j.changes[owner] = changes[max(len(changes)-mostChanges, 0):]
	return record, true
}

func byBeginning(a, b model.Change) int {
	if order := a.Began.Compare(b.Began); order != 0 {
		return order
	}
	return cmp.Compare(a.Key(), b.Key())
}

// merge goes by event time alone, so the order of arrival does not matter.
func merge(a, b model.Change) model.Change {
	first, last := a, b
	if b.Began.Before(a.Began) {
		first, last = b, a
	}
	merged := a
	if cmp.Or(b.Time.Compare(a.Time), cmp.Compare(stage(b.Reported), stage(a.Reported))) > 0 {
		merged = b
	}
	// The caller is on the first record; a later one may carry the provider's own identity.
	merged.Began, merged.Actor = first.Began, cmp.Or(first.Actor, last.Actor)
	merged.Asked, merged.AskedAt = a.Asked, a.AskedAt
	if b.AskedAt.After(a.AskedAt) {
		merged.Asked, merged.AskedAt = b.Asked, b.AskedAt
	}
	return merged
}

func stage(status model.Status) int {
	return slices.Index([]model.Status{model.Started, model.Accepted, model.Succeeded, model.Canceled, model.Failed}, status)
}

// changesOf returns the operations that concern a resource, in the order that they began.
func (j *journal) changesOf(r *model.Resource) []model.Change {
	changes := j.changes[r.ID]
	for _, key := range changeKeys(r) {
		if more := j.changes[key]; len(more) > 0 {
			changes = slices.Concat(changes, more)
			slices.SortFunc(changes, byBeginning)
		}
	}
	return changes
}

func deploymentKey(d model.Deployment) string {
	return digest(d.Tool, d.Pipeline, d.URL, d.Actor, string(d.Outcome), stamp(d.StartedAt), stamp(d.FinishedAt))
}

func (e *Engine) recordDeployment(d model.Deployment) {
	key := deploymentKey(d)
	repeated := func(known model.Deployment) bool {
		return known.FinishedAt.Equal(d.FinishedAt) && deploymentKey(known) == key
	}
	if slices.ContainsFunc(e.journal.deployments, repeated) {
		return
	}
	e.journal.deployments = append(e.journal.deployments, d)
	e.output.deployments[key] = &d
	if len(e.journal.deployments) > mostDeployments {
		e.output.deployments[deploymentKey(e.journal.deployments[0])] = nil
		e.journal.deployments = e.journal.deployments[1:]
	}
	for subject := range e.troubled {
		e.stale.add(subject)
	}
}

func (e *Engine) forgetJournal(before time.Time) {
	for owner, changes := range e.journal.changes {
		changes = slices.DeleteFunc(changes, func(c model.Change) bool { return c.Time.Before(before) })
		if e.journal.changes[owner] = changes; len(changes) == 0 {
			delete(e.journal.changes, owner)
		}
	}
	e.journal.deployments = slices.DeleteFunc(e.journal.deployments, func(d model.Deployment) bool {
		old := d.FinishedAt.Before(before)
		if old {
			e.output.deployments[deploymentKey(d)] = nil
		}
		return old
	})
}
