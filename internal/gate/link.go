package gate

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
)

// link puts each finding under its root. A cause from outside the selection is
// added to explain, and decides nothing: it fires only with one of its symptoms.
func link(faults []engine.Fault, all []engine.Status) []model.Finding {
	byID := map[string]engine.Fault{}
	for _, s := range all {
		for _, fault := range s.Faults {
			byID[fault.Finding.ID] = fault
		}
	}
	var findings []model.Finding
	position := map[string]int{}
	for _, fault := range faults {
		position[fault.Finding.ID] = len(findings)
		findings = append(findings, fault.Finding)
	}
	for i, fault := range faults {
		root := rootOf(fault, byID).Finding
		if _, selected := position[root.ID]; !selected {
			position[root.ID] = len(findings)
			findings = append(findings, root)
		}
		if root.ID != fault.Finding.ID {
			findings[i].CausedBy = root.ID
		}
		if fault.Finding.State == model.Firing {
			top := &findings[position[root.ID]]
			top.State, top.FiredAt = model.Firing, cmp.Or(top.FiredAt, fault.Finding.FiredAt)
			top.Incident = findingID(root.ID)
			findings[i].Incident = top.Incident
		}
	}
	slices.SortStableFunc(findings, func(a, b model.Finding) int { return cmp.Compare(a.State, b.State) })
	return findings
}

// rootOf follows the nearest causes. The engine breaks cycles; the bound is for one that it has not.
func rootOf(fault engine.Fault, byID map[string]engine.Fault) engine.Fault {
	for range len(byID) {
		if len(fault.Causes) == 0 {
			break
		}
		cause, ok := byID[fault.Causes[0]]
		if !ok {
			break
		}
		fault = cause
	}
	return fault
}

func findingID(of string) string {
	sum := sha256.Sum256([]byte(of))
	return hex.EncodeToString(sum[:8])
}
