package model

import (
	"fmt"
	"time"
)

// Outcome is what became of a rollout.
type Outcome string

// The outcomes.
const (
	OutcomeInProgress Outcome = "in-progress"
	OutcomeWorked     Outcome = "worked"
	OutcomeFailed     Outcome = "failed"
	OutcomeRolledBack Outcome = "rolled-back"
	// OutcomeSuperseded had no verdict when another version was asked for, or the resource went away.
	OutcomeSuperseded Outcome = "superseded"
)

// RolloutRecord is one version that was asked of a resource, and what became of it.
type RolloutRecord struct {
	ID       string `json:"id"`
	Resource string `json:"resource"`
	// Kind and Name are as in a finding's summary: "Deployment" and "shop/api".
	Kind string `json:"kind"`
	Name string `json:"name"`
	// From is empty for a first version.
	From       string       `json:"from,omitempty"`
	To         string       `json:"to"`
	Outcome    Outcome      `json:"outcome"`
	StartedAt  time.Time    `json:"started_at"`
	FinishedAt time.Time    `json:"finished_at,omitzero"`
	Change     *Attribution `json:"change,omitempty"`
	// Run is what the pipeline that deployed it reported, if one did.
	Run RunVerdicts `json:"run,omitzero"`
	// Incident and Finding are those that the version raised, if it did.
	Incident string `json:"incident,omitempty"`
	Finding  string `json:"finding,omitempty"`
	// Release marks a deploy tool's own record, such as a Helm release. What it installed has records too.
	Release bool              `json:"release,omitempty"`
	Labels  map[string]string `json:"labels,omitempty"`
	Tags    map[string]string `json:"tags,omitempty"`
	// Installation is the one that saw it. The store fills it in.
	Installation string `json:"installation,omitempty"`
}

// RunVerdicts are what a deploy tool and the gate after it said.
type RunVerdicts struct {
	Tool    string      `json:"tool"`
	Outcome Status      `json:"outcome"`
	Gate    GateVerdict `json:"gate,omitempty"`
}

// String is "helm succeeded, gate failed", or empty if nothing was reported.
func (r RunVerdicts) String() string {
	switch {
	case r.Tool == "":
		return ""
	case r.Gate == "":
		return r.Tool + " " + string(r.Outcome)
	}
	return r.Tool + " " + string(r.Outcome) + ", gate " + string(r.Gate)
}

// Sentence tells of a rollout that worked: "Deployment shop/api in prod now serves api:1.5, after 46s; by helm".
func (r RolloutRecord) Sentence() string {
	sentence := r.Kind + " " + r.Name
	if cluster := r.Labels[LabelCluster]; cluster != "" {
		sentence += " in " + cluster
	}
	sentence += fmt.Sprintf(" now serves %s, after %s", r.To, r.FinishedAt.Sub(r.StartedAt).Round(time.Second))
	if r.Change != nil {
		sentence += "; by " + r.Change.Who()
	}
	return sentence
}

// RolloutQuery selects rollouts. Its fields mean what those of a [Query] do.
type RolloutQuery struct {
	Resource, Namespace, Actor string
	Outcome                    Outcome
	Since                      time.Time
	Installation               string
	Limit                      int
	Cursor                     string
}

// RolloutPage is part of the answer to a [RolloutQuery], newest first.
type RolloutPage struct {
	Items []RolloutRecord `json:"items"`
	// NextCursor is empty on the last page.
	NextCursor string `json:"next_cursor,omitempty"`
}

// RolloutStats sum up the rollouts of a period that reached a verdict.
// They leave out a [RolloutRecord.Release], so that its workloads count once.
type RolloutStats struct {
	// Failed includes those that were rolled back.
	Worked, Failed int
	// Restored counts the failed ones whose incident has ended. TimeToRestore is their median, from the rollout's start.
	Restored      int
	TimeToRestore time.Duration
}

// FailureRate is from 0 to 1, and 0 if there was no rollout.
func (s RolloutStats) FailureRate() float64 {
	return float64(s.Failed) / float64(max(s.Worked+s.Failed, 1))
}

// String gives the three figures: "12, of which 2 failed (17%); median time to restore 14 min".
func (s RolloutStats) String() string {
	text := fmt.Sprintf("%d, of which %d failed (%.0f%%)", s.Worked+s.Failed, s.Failed, 100*s.FailureRate())
	if s.Restored > 0 {
		text += fmt.Sprintf("; median time to restore %.0f min", max(s.TimeToRestore.Minutes(), 1))
	}
	return text
}
