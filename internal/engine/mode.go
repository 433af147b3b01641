package engine

import "time"

// Mode is the rule by which a fault comes to fire. The command chooses it, whereas
// a [Policy] is the user's choice for some resources.
//
// The zero Mode is the daemon's: a fault fires by itself once it has outlasted its
// grace. In the others nothing fires until the caller asks, with [Engine.Assess].
type Mode struct {
	onRequest, afterDeploy bool
	hold, settle           time.Duration
}

// CheckMode is for one look with no history. A definite fault fires at once, and any other stays pending.
func CheckMode() Mode { return Mode{onRequest: true} }

// VerifyMode is for the wait after a deploy. Definite evidence fires once it has
// lasted for hold, and a pool that nothing is filling after settle. The user's
// policies do not apply: they say whom to wake, and must not let a bad deploy through.
func VerifyMode(hold, settle time.Duration) Mode {
	return Mode{onRequest: true, afterDeploy: true, hold: hold, settle: settle}
}

// applyMode drops the options that the mode has no use for. Only the daemon waits
// out graces, and verify reports each fault apart from those that began with it.
func (o Options) applyMode() Options {
	if o.Mode.afterDeploy {
		o.Graces, o.Policies = Graces{Event: o.Graces.Event}, nil
	} else if o.Mode.onRequest {
		o.Graces = Graces{Event: o.Graces.Event, Together: o.Graces.Together}
	}
	return o
}
