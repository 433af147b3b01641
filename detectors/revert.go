package detectors

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

// rememberedTemplates is how many are kept. A pipeline may deploy a few times between two passes of a reconciler.
const rememberedTemplates = 5

// TemplateWrite is a template that a workload has had, and who gave it that.
type TemplateWrite struct {
	ID      string    `json:"id"`
	Images  []string  `json:"images,omitempty"`
	Writer  string    `json:"writer"`
	Time    time.Time `json:"time"`
	Restart bool      `json:"restart,omitempty"`
}

func (m *Memory) rememberTemplate(in Input) {
	template, write := in.Resource.Template, in.Resource.LastWrite
	if n := len(m.Templates); template.ID != "" && (n == 0 || m.Templates[n-1].ID != template.ID) {
		next := TemplateWrite{template.ID, template.Images, write.Actor, write.Time, template.Restarted}
		// What a gap hides may have been a rollback by hand or in Git.
		m.Reverted = template.Reconciled && !in.AfterGap && undoes(next, m.Templates)
		m.Templates = slices.Concat(m.Templates[max(n+1-rememberedTemplates, 0):], []TemplateWrite{next})
	}
	// The owner's status may come a moment after its write, so this is asked again before the finding fires.
	if m.Reverted {
		undone, restored := m.revert()
		asked := lastAsked(in.Owner)
		m.Reverted = !asked.After(undone.Time) || asked.After(restored.Time.Add(statusLag))
	}
}

// statusLag is how long after a write its reconciler may date the revision that it wrote.
const statusLag = 30 * time.Second

// undoes reports whether a write replaces another writer's template with an earlier one.
func undoes(next TemplateWrite, earlier []TemplateWrite) bool {
	if !slices.ContainsFunc(earlier, func(w TemplateWrite) bool { return w.ID == next.ID }) {
		return false
	}
	last := earlier[len(earlier)-1]
	onlyRestart := last.Restart && slices.Equal(last.Images, next.Images)
	return last.Writer != next.Writer && !onlyRestart
}

// revert is the last two templates. It is for when Reverted is set.
func (m *Memory) revert() (undone, restored TemplateWrite) {
	return m.Templates[len(m.Templates)-2], m.Templates[len(m.Templates)-1]
}

// lastAsked is when a reconciler was last given something new to apply.
func lastAsked(owner *model.Resource) time.Time {
	switch {
	case owner != nil && owner.Source != nil:
		return owner.Source.Asked
	case owner != nil && owner.LastWrite != nil:
		return owner.LastWrite.Time
	}
	return time.Time{}
}

// reverted finds a deploy that a reconciler undid. Proof that the restored version cannot run matters more.
func reverted(in Input) Verdict {
	if rollout := in.Resource.Rollout; !in.Memory.Reverted || rollout != nil && cannotRun(rollout) {
		return Verdict{}
	}
	undone, restored := in.Memory.revert()
	expires := restored.Time.Add(in.EventLifetime)
	if !in.Now.Before(expires) {
		return Verdict{}
	}
	lost := cmp.Or(list(imagesOnlyIn(undone, restored)), "a change of settings")
	serving := cmp.Or(list(imagesOnlyIn(restored, undone)), "its earlier template")
	return Verdict{
		Health: Faulty, Class: model.Definite, Severity: model.Warning,
		Progress: model.Progress{Goal: "undone " + undone.ID},
		Summary:  fmt.Sprintf("%s was put back to %s; %s is not live", title(in.Resource), serving, lost),
		Cause: model.Cause{Code: "RevertedByReconciler", Message: fmt.Sprintf(
			"%s deployed %s, and %s put back %s, with no new revision seen in its source", undone.Writer, lost, restored.Writer, serving)},
		Fix:   fmt.Sprintf("Make the change in %s, since %s undoes one that is made on the workload.", sourceOf(in.Owner), restored.Writer),
		Began: restored.Time, Expires: expires, Lookback: always,
	}
}

func imagesOnlyIn(one, other TemplateWrite) []string {
	return slices.DeleteFunc(slices.Clone(one.Images), func(image string) bool { return slices.Contains(other.Images, image) })
}

func sourceOf(owner *model.Resource) string {
	switch {
	case owner == nil:
		return "the reconciler's source"
	case owner.Source != nil && owner.Source.Repository != "":
		return fmt.Sprintf("%s, which %s applies", owner.Source.Repository, title(owner))
	case owner.Source != nil:
		return "the source of " + title(owner)
	}
	return title(owner)
}
