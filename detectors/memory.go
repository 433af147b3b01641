package detectors

import (
	"slices"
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
	// Abandoned is the version that a tool rolled back by itself, at AbandonedAt.
	Abandoned   string    `json:"abandoned,omitempty"`
	AbandonedAt time.Time `json:"abandoned_at,omitzero"`
	// Filled and Connected are set once the pool or the endpoint has been usable.
	Filled    bool `json:"filled,omitempty"`
	Connected bool `json:"connected,omitempty"`
	// Zones are where the endpoint's names were last published.
	Zones []string      `json:"zones,omitempty"`
	Parts []PartHistory `json:"parts,omitempty"`
}

// PartHistory is when a part came and went, as watcherd saw it.
type PartHistory struct {
	model.Part
	Appeared Sighting `json:"appeared"`
	Vanished Sighting `json:"vanished,omitzero"`
	// Setter is the caller that put the part there, if known.
	Setter string `json:"setter,omitempty"`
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
	if r.Rollout != nil {
		m.rememberRollout(in)
	}
	if pool := r.Pool; pool != nil {
		m.Filled = pool.Usable > 0 || m.Filled && pool.Demand != model.Unused
	}
	if endpoint := r.Endpoint; endpoint != nil {
		m.Connected = m.Connected || endpoint.Usable
		if endpoint.DNS != nil && len(endpoint.DNS.Zones) > 0 {
			m.Zones = endpoint.DNS.Zones
		}
	}
	if r.Parts != nil {
		m.Parts = rememberParts(in, m.Parts)
	}
	if r.Deliberate != "" {
		// What comes back from a deliberate stop is starting, and has lost nothing.
		m.Filled, m.Connected, m.Zones = false, false, nil
	}
	return m
}

func (m *Memory) rememberRollout(in Input) {
	rollout := in.Resource.Rollout
	if rollout.Complete {
		m.Served = rollout.Wanted.ID
	} else if m.Served != rollout.Wanted.ID {
		m.Served = ""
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
	unaccounted := make(map[model.Part]bool, len(in.Resource.Parts.Items))
	for _, part := range in.Resource.Parts.Items {
		unaccounted[part] = true
	}
	var after []PartHistory
	for _, history := range before {
		present, vanished := unaccounted[history.Part], !history.Vanished.Time.IsZero()
		if vanished && (present || in.Now.Sub(history.Vanished.Time) >= in.EventLifetime) {
			continue
		}
		if !present && !vanished {
			history.Vanished = now
		}
		delete(unaccounted, history.Part)
		after = append(after, history)
	}
	for _, part := range in.Resource.Parts.Items {
		if !unaccounted[part] {
			continue
		}
		delete(unaccounted, part)
		history := PartHistory{Part: part, Appeared: now}
		if write := in.Resource.LastWrite; part.Replaceable && in.AfterGap && write != nil {
			// The release that is live at a start is older than any record to come.
			history.Setter = write.Actor
		}
		after = append(after, history)
	}
	for i := range after {
		if setter := setterOf(in, after[i]); setter != "" {
			after[i].Setter = setter
		}
	}
	return after
}

// setterOf names the caller of the write that a part appeared with. The answer
// is remembered, because the part may outlive the record by months.
func setterOf(in Input, history PartHistory) string {
	for _, change := range slices.Backward(in.Changes) {
		if change.Run != nil || change.Verb != model.Write || change.Began.After(history.Appeared.Time.Add(clockSkew)) {
			continue
		}
		asked, stated := change.Asked[in.Resource.ID]
		if stated && !slices.Contains(asked, history.Part) {
			continue
		}
		if history.Appeared.AfterGap && !stated {
			continue
		}
		if history.Appeared.AfterGap || underWay(change, history.Appeared.Time, readLag) {
			return change.Actor
		}
	}
	return ""
}
