package detectors

import (
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

// mostSpells is enough to cover the writes whose records are still on their way.
const mostSpells = 32

// Spell is a write as reads showed it: from the first that showed it being
// applied, to the first that showed it done. To is zero until then. Records come
// late or never, so spells are what tells a write from those around it.
type Spell struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to,omitzero"`
}

func busy(r *model.Resource) bool {
	return r.Applied == model.Accepted || r.Parts != nil && r.Parts.Settling
}

// rememberSpells takes changed for a write that began and ended between two reads.
func rememberSpells(in Input, spells []Spell, changed bool) []Spell {
	last := len(spells) - 1
	open := last >= 0 && spells[last].To.IsZero()
	switch isBusy := busy(in.Resource); {
	case open && !isBusy:
		spells = slices.Clone(spells)
		spells[last].To = in.Now
	case !open && isBusy:
		spells = append(slices.Clone(spells), Spell{From: in.Now})
	case !open && changed && !in.AfterGap:
		spells = append(slices.Clone(spells), Spell{From: in.Now, To: in.Now})
	}
	return spells[max(len(spells)-mostSpells, 0):]
}

// began is when a change began. If only its last record has come, the spell that it ended in says.
func began(in Input, change model.Change) time.Time {
	if change.Reported.Final() && change.Began.Equal(change.Time) {
		for _, spell := range in.Memory.Spells {
			if spell.From.Before(change.Time) && (spell.To.IsZero() || change.Time.Sub(spell.To) <= clockSkew) {
				return spell.From
			}
		}
	}
	return change.Began
}

// cleared reports whether reads show that a change was over before whatever was
// first read at seen: it had been seen to settle, or a later write was being applied.
func cleared(in Input, change model.Change, seen time.Time) bool {
	if spells := in.Memory.Spells; len(spells) == mostSpells && !spells[0].To.Before(seen) {
		return true // The spells that could tell are forgotten, so what was decided stands.
	}
	return slices.ContainsFunc(in.Memory.Spells, func(spell Spell) bool {
		if !spell.To.IsZero() && spell.To.Before(seen) {
			// Without its last record, a write that began before the spell is taken to have ended with it.
			return !spell.To.Before(change.Time) && (change.Reported.Final() || change.Verb == model.Write && !spell.From.Before(change.Began))
		}
		return !spell.From.Equal(spell.To) && !spell.From.After(seen) && change.Reported.Final() && spell.From.Sub(change.Time) > clockSkew
	})
}
