package detectors

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
)

// Memory is what a resource's present state does not say about its past. It is
// stored as JSON, so fields may be added but never renamed.
type Memory struct {
	FirstSeen time.Time `json:"first_seen,omitzero"`
	// Inherited is set if the resource was there when watching began.
	Inherited bool      `json:"inherited,omitempty"`
	Created   time.Time `json:"created,omitzero"`
	// Served is the wanted version, once it has served in full.
	Served string `json:"served,omitempty"`
	// ServedAt is when a version was last seen to take over.
	ServedAt time.Time `json:"served_at,omitzero"`
	// Relapsed is the wanted version, from proof that it can no longer run until it has a ready instance.
	Relapsed string `json:"relapsed,omitempty"`
	// Degraded is set from when an instance fails while others serve, until none fails.
	Degraded bool `json:"degraded,omitempty"`
	// Crashing is set while an instance keeps failing, though it is ready in between.
	Crashing bool `json:"crashing,omitempty"`
	// Ran is set once any version of an exposed resource has served.
	Ran bool `json:"ran,omitempty"`
	// Untried is the wanted version, if it was complete with no instances and has had no ready one since.
	Untried string `json:"untried,omitempty"`
	// Abandoned is the version that a tool rolled back by itself, at AbandonedAt.
	Abandoned   string    `json:"abandoned,omitempty"`
	AbandonedAt time.Time `json:"abandoned_at,omitzero"`
	// Templates are a workload's latest, the present one last. Reverted is set if a reconciler put that one back.
	Templates []TemplateWrite `json:"templates,omitempty"`
	Reverted  bool            `json:"reverted,omitempty"`
	// Filled and Connected are set once the pool or the endpoint has been usable.
	Filled    bool `json:"filled,omitempty"`
	Connected bool `json:"connected,omitempty"`
	// Idled is set once the pool has been empty on purpose.
	Idled bool `json:"idled,omitempty"`
	// Workload is the id of the resource that last made the pool's members.
	Workload string `json:"workload,omitempty"`
	// Worked names the endpoint's parts that have worked since it last worked in full.
	Worked []string `json:"worked,omitempty"`
	// Zones are where the endpoint's names were last published.
	Zones []string      `json:"zones,omitempty"`
	Parts []PartHistory `json:"parts,omitempty"`
	// Resolved names the checks of the endpoint's names that have ever passed.
	Resolved []string `json:"resolved,omitempty"`
	// Unproven is set from when members join a pool until they are seen to pass a probe.
	Unproven bool `json:"unproven,omitempty"`
	// ProbesFail is set if all failed the last probes that were read, and UnprobedAt is since when none have been.
	ProbesFail bool      `json:"probes_fail,omitempty"`
	UnprobedAt time.Time `json:"unprobed_at,omitzero"`
	// Spells are the windows of the latest writes. The name is released, and so stays.
	Spells []WriteWindow `json:"spells,omitempty"`
	// Broken is set while the provider calls the resource failed, and MendedAt is when that last ended.
	Broken   bool      `json:"broken,omitempty"`
	MendedAt time.Time `json:"mended_at,omitzero"`
	// Broke is when it last turned so. It is zero for a resource that was broken when first seen.
	Broke Sighting `json:"broke,omitzero"`
}

// PartHistory is when a part came and went, as watcherd saw it.
type PartHistory struct {
	model.Part
	Appeared Sighting `json:"appeared"`
	Vanished Sighting `json:"vanished,omitzero"`
	// Setter is the caller that put the part there, if known.
	Setter string `json:"setter,omitempty"`
	// SetThrough is the id that the setter wrote to.
	SetThrough string `json:"set_through,omitempty"`
}

// Sighting is when something was noticed.
type Sighting struct {
	Time time.Time `json:"time"`
	// AfterGap says that it may have happened long before.
	AfterGap bool `json:"after_gap,omitempty"`
}

// Remember returns the input's memory, brought up to date with its resource.
func Remember(in Input) Memory {
	r, m := in.Resource, in.Memory
	recreated := !m.Created.IsZero() && r.Created.After(m.Created)
	if m.FirstSeen.IsZero() || recreated {
		m = Memory{FirstSeen: in.Now, Inherited: in.AfterGap, Created: r.Created}
	}
	before := m
	if r.Rollout != nil {
		m.rememberRollout(in)
	}
	if r.Template != nil && r.LastWrite != nil {
		m.rememberTemplate(in)
	}
	m.Crashing = keepsCrashing(in)
	d := r.Degradation
	m.Degraded = d != nil && (d.Problem != nil || m.Crashing) && (m.Degraded || d.Serving > 0)
	if pool := poolOf(in); pool != nil {
		m.Filled = pool.Usable > 0 || m.Filled && pool.Demand != model.Unused
		m.Idled = m.Idled || pool.Usable == 0 && pool.Demand == model.Unused
		m.Workload = cmp.Or(pool.Workload, m.Workload)
	}
	if endpoint := r.Endpoint; endpoint != nil {
		m.Connected = m.Connected || endpoint.Usable
		if endpoint.Parts != nil {
			m.rememberWorked(endpoint)
		}
		if endpoint.DNS != nil && len(endpoint.DNS.Zones) > 0 {
			m.Zones = endpoint.DNS.Zones
		}
		if endpoint.DNS != nil {
			m.Resolved = rememberNames(in, m.Resolved)
		}
	}
	if r.Parts != nil {
		m.Parts = rememberParts(in, m.Parts)
	}
	if r.Parts != nil && r.Pool != nil {
		m.rememberProbes(in, before.Filled)
	}
	m.Spells = rememberWriteWindows(in, m.Spells, m.differsFrom(before, in.Now))
	in.Memory = m
	for i, history := range m.Parts {
		// A later record can correct the setter only while records are still arriving.
		if history.Setter == "" || in.Now.Sub(history.Appeared.Time) < 2*longestOperation {
			if write := setterOf(in, history); write.Actor != "" {
				m.Parts[i].Setter, m.Parts[i].SetThrough = write.Actor, write.Resource
			}
		}
	}
	unproven := r.Condition != nil && r.Condition.Unproven && r.Deliberate == ""
	if m.Broken = broken(r) || before.Broken && unproven; before.Broken && !m.Broken {
		m.MendedAt = in.Now
	} else if m.Broken && !before.Broken && m.FirstSeen.Before(in.Now) {
		m.Broke = Sighting{Time: in.Now, AfterGap: in.AfterGap}
	}
	if r.Deliberate != "" {
		// What comes back from a deliberate stop is starting, and has lost nothing.
		m.Filled, m.Connected, m.Ran, m.Zones, m.Worked = false, false, false, nil, nil
	}
	return m
}

func (m *Memory) rememberWorked(endpoint *model.Endpoint) {
	const limit = 256
	worked := slices.Clone(endpoint.Parts.Working)
	for _, name := range m.Worked {
		if !endpoint.Usable && len(worked) < limit && !slices.Contains(worked, name) {
			worked = append(worked, name)
		}
	}
	m.Worked = worked
}

// differsFrom reports whether something that only a write does has just been seen.
func (m *Memory) differsFrom(before Memory, now time.Time) bool {
	return m.Filled && !before.Filled || !slices.Equal(m.Zones, before.Zones) ||
		slices.ContainsFunc(m.Parts, func(h PartHistory) bool { return h.Appeared.Time.Equal(now) || h.Vanished.Time.Equal(now) }) &&
			!slices.Equal(m.Parts, before.Parts)
}

func broken(r *model.Resource) bool {
	return r.Applied == model.Failed || r.Rollout != nil && definite(r.Rollout.Problem) ||
		r.Endpoint != nil && definite(r.Endpoint.Problem) || r.Nodes != nil && definite(r.Nodes.Problem) ||
		r.Condition != nil && definite(r.Condition.Problem)
}

func (m *Memory) rememberRollout(in Input) {
	rollout := in.Resource.Rollout
	m.Ran = rollout.Exposed && (m.Ran || rollout.Ready > 0 || rollout.Complete || len(rollout.Older) > 0)
	if rollout.Ready > 0 || m.Untried != rollout.Wanted.ID {
		m.Untried = ""
	}
	if rollout.Complete && rollout.Desired == 0 && in.Resource.Deliberate != "" && m.Served != rollout.Wanted.ID {
		m.Untried = rollout.Wanted.ID
	}
	if rollout.Complete && m.Served != rollout.Wanted.ID && !in.AfterGap {
		m.ServedAt = in.Now
	}
	if rollout.Complete {
		m.Served = rollout.Wanted.ID
	} else if m.Served != rollout.Wanted.ID {
		m.Served = ""
	}
	if rollout.Ready > 0 || rollout.Complete || in.Resource.Deliberate != "" || m.Relapsed != rollout.Wanted.ID {
		m.Relapsed = ""
	}
	if in.Memory = *m; served(in) && cannotRun(rollout) && in.Resource.Deliberate == "" {
		m.Relapsed = rollout.Wanted.ID
	}
	if rollout.RolledBack && (m.Abandoned != rollout.Wanted.ID || m.AbandonedAt.IsZero()) {
		m.Abandoned, m.AbandonedAt = rollout.Wanted.ID, in.Now
		if write := in.Resource.LastWrite; in.AfterGap && write != nil && !write.Time.IsZero() {
			m.AbandonedAt = write.Time
		}
	}
}

func rememberParts(in Input, before []PartHistory) []PartHistory {
	now := Sighting{Time: in.Now, AfterGap: in.AfterGap}
	unaccounted := make(map[model.Part]model.Part, len(in.Resource.Parts.Items))
	for _, part := range in.Resource.Parts.Items {
		unaccounted[part.Bare()] = part
	}
	var after []PartHistory
	for _, history := range before {
		part, present := unaccounted[history.Bare()]
		vanished := !history.Vanished.Time.IsZero()
		if vanished && (present || in.Now.Sub(history.Vanished.Time) >= in.EventLifetime) {
			continue
		}
		if present && part.Name == "" && !strings.EqualFold(part.Detail, history.Detail) {
			continue // Another has taken its place, and has a setter of its own.
		}
		if !present && !vanished {
			history.Vanished = now
		}
		delete(unaccounted, history.Bare())
		after = append(after, history)
	}
	for _, part := range in.Resource.Parts.Items {
		if _, isNew := unaccounted[part.Bare()]; !isNew {
			continue
		}
		delete(unaccounted, part.Bare())
		history := PartHistory{Part: part, Appeared: now}
		if write := in.Resource.LastWrite; part.Replaceable && in.AfterGap && write != nil {
			// The release that is live at a start is older than any record to come.
			history.Setter = write.Actor
		}
		after = append(after, history)
	}
	return after
}
