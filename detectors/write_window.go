package detectors

import (
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

// mostWriteWindows is enough to cover the writes whose records are still on their way.
const mostWriteWindows = 32

// WriteWindow is when a write was seen in progress. From is the first read that showed
// it being applied, and To the first that showed it done, or zero until then.
// Activity records come late or never, so windows help to tell writes apart.
type WriteWindow struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to,omitzero"`
}

// Spell is the old name of [WriteWindow].
//
// Deprecated: use WriteWindow.
type Spell = WriteWindow

func busy(r *model.Resource) bool {
	return r.Applied == model.Accepted || r.Parts != nil && r.Parts.Settling
}

// rememberWriteWindows opens or closes a window. If the resource has changed and was
// never seen busy, a write began and ended between two reads, and gets a window of no length.
func rememberWriteWindows(in Input, windows []WriteWindow, changed bool) []WriteWindow {
	last := len(windows) - 1
	open := last >= 0 && windows[last].To.IsZero()
	switch isBusy := busy(in.Resource); {
	case open && !isBusy:
		windows = slices.Clone(windows)
		windows[last].To = in.Now
	case !open && isBusy:
		windows = append(slices.Clone(windows), WriteWindow{From: in.Now})
	case !open && changed && !in.AfterGap:
		windows = append(slices.Clone(windows), WriteWindow{From: in.Now, To: in.Now})
	}
	return windows[max(len(windows)-mostWriteWindows, 0):]
}

// began is when a change began. If only its last record has come, that is the start of the window it ended in.
func began(in Input, change model.Change) time.Time {
	if change.Reported.Final() && change.Began.Equal(change.Time) {
		for _, w := range in.Memory.Spells {
			if w.From.Before(change.Time) && (w.To.IsZero() || change.Time.Sub(w.To) <= clockSkew) {
				return w.From
			}
		}
	}
	return change.Began
}

// finishedBefore reports whether reads show that a change was over before the time seen.
// They do if it had been seen to settle, or if a later write was being applied.
func finishedBefore(in Input, change model.Change, seen time.Time) bool {
	if windows := in.Memory.Spells; len(windows) == mostWriteWindows && !windows[0].To.Before(seen) {
		return true // The windows from that time are forgotten, so the earlier answer stands.
	}
	return slices.ContainsFunc(in.Memory.Spells, func(w WriteWindow) bool {
		if !w.To.IsZero() && w.To.Before(seen) {
			// Without its last record, a write that began before the window is taken to have ended with it.
			return !w.To.Before(change.Time) && (change.Reported.Final() || change.Verb == model.Write && !w.From.Before(change.Began))
		}
		return !w.From.Equal(w.To) && !w.From.After(seen) && change.Reported.Final() && w.From.Sub(change.Time) > clockSkew
	})
}
