package model

import (
	"cmp"
	"strings"
)

// Sentence says who made the change and when: "By ann with helm at 2026-03-02 10:00 UTC, commit 1a2b3c4d5e6f".
func (a Attribution) Sentence() string {
	words := []string{"By", cmp.Or(a.TriggeredBy, a.Actor, "someone unknown")}
	if a.TriggeredBy != "" && a.Actor != "" && a.Actor != a.TriggeredBy {
		words = append(words, "with", a.Actor)
	}
	if !a.Time.IsZero() {
		words = append(words, "at", a.Time.UTC().Format("2006-01-02 15:04 UTC"))
	}
	sentence := strings.Join(words, " ")
	if a.Commit != "" {
		sentence += ", commit " + a.Commit[:min(len(a.Commit), 12)]
	}
	if a.Reported == Failed {
		sentence += "; it was reported as failed"
	}
	return sentence
}
