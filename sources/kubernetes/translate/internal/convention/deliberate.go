package convention

import (
	"slices"
	"strings"

	"github.com/watcherd/watcherd/sources/internal/rules"
)

// deliberate says why the object is meant not to work, if it is. Any failure that it reports is then stale.
func deliberate(object rules.Value, conditions conditions, phases phases) string {
	if why := toldToStop(object); why != "" {
		return why
	}
	for _, c := range conditions {
		switch {
		case c.isTrue && c.kind.stopsAll():
			return c.name + " is True"
		case c.summary() && !c.isTrue && c.cause.says(meant) && !c.cause.erring():
			return "it is " + strings.Join(c.cause, " ")
		}
	}
	for _, p := range phases {
		if p.words.says(meant) && !p.words.erring() {
			return "it is " + strings.Join(p.words, " ")
		}
	}
	return ""
}

// toldToStop looks for a switch in the spec or the annotations.
func toldToStop(object rules.Value) string {
	spec, annotations := object.Get("spec"), object.Get("metadata", "annotations")
	for _, key := range spec.Keys() {
		switch name := split(key); {
		case name.stopsAll() && isOn(spec.Get(key).Text()):
			return "spec." + key + " is set"
		case name.is(" enabled running active ") && spec.Get(key).Text() == "false":
			return "spec." + key + " is false"
		case name.only(" desired target power management run state phase strategy ") && split(spec.Get(key).Text()).is(meant+" inactive off removed "):
			return "spec." + key + " is " + spec.Get(key).Text()
		}
	}
	if replicas, ok := spec.Get("replicas").Int(); ok && replicas == 0 {
		return "scaled to zero"
	}
	for _, key := range annotations.Keys() {
		// A domain may name a part, as in "sidecar.example.com/disabled", so only the plainest words count.
		if name := split(key); name.stopsAll() && name.says(paused) {
			if value := annotations.Get(key).Text(); value == "" || isOn(value) {
				return "it has the annotation " + key
			}
		}
	}
	return ""
}

func isOn(value string) bool {
	return slices.Contains([]string{"true", "on", "yes"}, strings.ToLower(value))
}

// stopsAll tells "ReconciliationPaused" from "BackupPaused", which is about a part.
func (p phrase) stopsAll() bool {
	return p.says(meant) && p.only(meant+" reconcile reconciliation reconciling is cluster ")
}
