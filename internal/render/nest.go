package render

import (
	"time"

	"github.com/watcherd/watcherd/model"
)

// Family is a root with its symptoms.
type Family struct {
	Root     model.Finding
	Symptoms []model.Finding
}

// Nest puts each finding under its root, and keeps their order. One whose root is not among them stands alone.
func Nest(findings []model.Finding) []Family {
	roots := map[string]bool{}
	for _, f := range findings {
		roots[f.ID] = f.CausedBy == ""
	}
	var families []Family
	symptoms := map[string][]model.Finding{}
	for _, f := range findings {
		if roots[f.CausedBy] {
			symptoms[f.CausedBy] = append(symptoms[f.CausedBy], f)
		} else {
			families = append(families, Family{Root: f})
		}
	}
	for i := range families {
		families[i].Symptoms = symptoms[families[i].Root.ID]
	}
	return families
}

// Relative says when a moment is, as seen from now.
func Relative(moment, now time.Time) string {
	ago := now.Sub(moment)
	if ago.Abs() > time.Hour {
		// A silence of two hours is not 120 min a moment after it is made.
		ago = ago.Round(time.Minute)
	}
	switch {
	case ago.Abs() < 5*time.Second:
		return "just now"
	case ago < 0:
		return "in " + Duration(-ago)
	default:
		return Duration(ago) + " ago"
	}
}
