package model

import (
	"slices"
	"time"
)

// Coverage records how bad an incident was when somebody silenced or acknowledged
// it, so that the silence or acknowledgement does not hide what gets worse later.
type Coverage struct {
	// Severity is the worst severity at that time. A worse finding is not covered.
	Severity Severity `json:"severity"`
	// StillServed says that an older version, or other instances, covered for each rollout that had failed.
	// One with no such cover is then worse, even at the same severity.
	StillServed bool `json:"still_served,omitempty"`
	// Resources holds each resource that was broken, and how badly.
	Resources map[string]Severity `json:"resources"`
	// Except are the resources that are left out all the same, because they came
	// from another incident or go to a destination that had not heard.
	Except map[string]bool `json:"except,omitempty"`
}

// CoverageOf covers the members that fire, or all of them if none does.
func CoverageOf(members []Finding) Coverage {
	open := slices.ContainsFunc(members, func(f Finding) bool { return f.State != Resolved })
	c := Coverage{Resources: map[string]Severity{}}
	detectors := map[string]bool{}
	for _, f := range members {
		if open && f.State == Resolved {
			continue
		}
		c.Severity, c.Resources[f.Resource] = worse(c.Severity, f.Severity), worse(c.Resources[f.Resource], f.Severity)
		detectors[f.Detector] = true
	}
	c.StillServed = (detectors["silent-rollback"] || detectors["degraded-workload"]) && !detectors["failed-rollout"]
	return c
}

func worse(a, b Severity) Severity {
	if b.Rank() > a.Rank() {
		return b
	}
	return a
}

// Covers reports whether a finding of the same incident is covered.
func (c Coverage) Covers(f Finding) bool {
	if c.StillServed && f.Detector == "failed-rollout" && f.Severity == c.Severity {
		return false
	}
	return f.Severity.Rank() <= c.Severity.Rank() && !c.Except[f.Resource]
}

// Knew reports whether a finding's resource was already that badly broken.
func (c Coverage) Knew(f Finding) bool { return f.Severity.Rank() <= c.Resources[f.Resource].Rank() }

// Acknowledgement says that someone is looking at an incident. It stands only
// for the findings that its [Claim] covers.
type Acknowledgement struct {
	By   string    `json:"by"`
	Time time.Time `json:"time"`
}

// Claim is an acknowledgement together with the findings that it covers.
type Claim struct {
	Acknowledgement Acknowledgement `json:"acknowledgement"`
	Coverage        Coverage        `json:"coverage"`
	// Recurred says that the incident has since ended and come back. It then needs a
	// new acknowledgement, unless the fault is flapping.
	Recurred bool `json:"recurred,omitempty"`
}

// Acknowledging returns the latest acknowledgement of the findings, or nil if any of
// them is not acknowledged. The alert's claims must be oldest first.
func (a Alert) Acknowledging(findings ...Finding) *Acknowledgement {
	latest := -1
	for _, f := range findings {
		// Prefer a claim made since the incident came back. An older one counts only while it flaps.
		i := slices.IndexFunc(a.Claims, func(c Claim) bool { return !c.Recurred && c.Coverage.Covers(f) })
		for j := len(a.Claims) - 1; i < 0 && a.Flapping && j >= 0; j-- {
			if a.Claims[j].Coverage.Covers(f) {
				i = j
			}
		}
		if i < 0 {
			return nil
		}
		latest = max(latest, i)
	}
	if latest < 0 {
		return nil
	}
	return &a.Claims[latest].Acknowledgement
}
