package engine

import (
	"time"

	"github.com/watcherd/watcherd/model"
)

// Graces are how long the daemon waits before it fires or resolves a finding. The tags are the configuration's keys.
type Graces struct {
	// Definite is how long definite evidence must last. Less lets a retried
	// image pull through as an alert; more delays every real one.
	Definite time.Duration `yaml:"definite"`
	// Stalled is how long a fault may go without progress. It must outlast the slowest healthy start.
	Stalled time.Duration `yaml:"stalled"`
	// Approval is how long a person may take.
	Approval time.Duration `yaml:"approval"`
	// Slow is how long work that is slow by nature may go without progress.
	Slow time.Duration `yaml:"slow"`
	// Unreadable is how long a source may be down.
	Unreadable time.Duration `yaml:"unreadable"`
	// Recovery is how long health must last to end a fault. It grows for a fault that keeps coming back.
	Recovery time.Duration `yaml:"recovery"`
	// Recurrence is how long after its end a fault that comes back reopens its incident.
	Recurrence time.Duration `yaml:"recurrence"`
	// Flapping is how long health must last before earlier outages stop counting.
	Flapping time.Duration `yaml:"flapping"`
	// Together is how close faults that share evidence must begin to be one alert.
	Together time.Duration `yaml:"together"`
	// Event is how long a fault with no state to recover stays open.
	Event time.Duration `yaml:"event"`
}

// DefaultGraces leave room under the promised deadlines of 1, 10 and 30 minutes, and 3 hours.
func DefaultGraces() Graces {
	return Graces{
		Definite:   40 * time.Second,
		Stalled:    9 * time.Minute,
		Approval:   28 * time.Minute,
		Slow:       175 * time.Minute,
		Unreadable: 5 * time.Minute,
		Recovery:   time.Minute,
		Recurrence: 30 * time.Minute,
		Flapping:   time.Hour,
		Together:   2 * time.Minute,
		Event:      24 * time.Hour,
	}
}

// shortestOutage is the least that counts towards flapping. Objects that change
// together are read moments apart, and in between can look like an outage.
func (g Graces) shortestOutage() time.Duration { return g.Definite / 10 }

// withNoTraffic is how long traffic may have nowhere to go: the slowest healthy start, and a stop before it.
func (g Graces) withNoTraffic() time.Duration { return g.Stalled + g.Definite }

// withNoneReady is how long new versions may keep coming while none of them becomes ready.
func (g Graces) withNoneReady() time.Duration { return 3 * g.Stalled }

// withoutProgress is how long a fault of the class may stand still.
func (g Graces) withoutProgress(class model.Class) time.Duration {
	switch class {
	case model.Approval:
		return g.Approval
	case model.Slow:
		return g.Slow
	case model.Outage:
		return g.Unreadable
	}
	return g.Stalled
}
