package translate

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/watcherd/watcherd/model"
)

const (
	// definiteRestarts is how often a container must have restarted for waiting to be of no use.
	definiteRestarts = 3
	// maxReplicas is Azure's limit for a revision.
	maxReplicas = 1000
)

var crashCounts = regexp.MustCompile(`(?i)\b(\d+)/(\d+) container crashing`)

// replica is one instance of a Container App's revision.
type replica struct {
	provisioned
	Containers     []replicaContainer `json:"containers,omitempty"`
	InitContainers []replicaContainer `json:"initContainers,omitempty"`
}

type replicaContainer struct {
	Name     string `json:"name,omitempty"`
	Ready    bool   `json:"ready,omitempty"`
	Restarts int    `json:"restartCount,omitempty"`
	Running  string `json:"runningState,omitempty"`
	Details  string `json:"runningStateDetails,omitempty"`
}

// problem is nil for a replica that is ready.
func (p *replica) problem() *model.Problem {
	i := slices.IndexFunc(p.Containers, func(c replicaContainer) bool { return !c.Ready })
	if i < 0 {
		return nil
	}
	c := p.Containers[i]
	for _, initial := range p.InitContainers {
		if revisionCode(initial.Details, "") != "" && !initial.Ready {
			c = initial
		}
	}
	problem := &model.Problem{
		Code:    revisionCode(c.Details, "ReplicaNotReady"),
		Message: because("container "+quote(c.Name)+" is not ready", c.Details),
	}
	// One that runs again may only be starting, with its restarts long past.
	if c.Restarts >= definiteRestarts && !is(c.Running, "Running") {
		problem.Class, problem.Code = model.Definite, revisionCode(c.Details, codeCrashing)
	}
	return problem
}

// instancesOf is nil unless the revision's replicas have been read.
func instancesOf(v typed[*revision]) *model.Instances {
	replicas := below[*replica](v.node)
	if len(replicas) == 0 {
		return nil
	}
	instances := &model.Instances{}
	for _, p := range replicas {
		for _, c := range p.properties.Containers {
			instances.Restarts, instances.MostRestarts = instances.Restarts+c.Restarts, max(instances.MostRestarts, c.Restarts)
		}
	}
	return instances
}

// mayHideCrashes reports whether the replicas can say more. With one, the revision's own state is that replica's.
func (v *revision) mayHideCrashes() bool {
	return v.active() && (v.Replicas != nil && *v.Replicas > 1 || is(v.Running, "Degraded"))
}

// crashing reads details such as "1/3 Container crashing: api".
func (v *revision) crashing() (crashing, of int) {
	if counts := crashCounts.FindStringSubmatch(v.Details); counts != nil && is(v.Running, "Degraded") {
		crashing, _ = strconv.Atoi(counts[1]) // The pattern admits only digits.
		of, _ = strconv.Atoi(counts[2])
	}
	return crashing, of
}

// degradation tells of a revision's replicas that are not ready, or is nil. Their own
// bodies say most. Without them it goes by the revision's counts.
func degradation(v typed[*revision]) *model.Degradation {
	if v.properties.idle() || !v.properties.active() {
		return nil
	}
	replicas := below[*replica](v.node)
	d := &model.Degradation{Desired: len(replicas)}
	for _, p := range replicas {
		switch problem := p.properties.problem(); {
		case problem == nil:
			d.Serving++
		case d.Problem == nil || problem.Class == model.Definite && d.Problem.Class != model.Definite:
			d.Problem, d.Progress.Goal = problem, p.ID.name()
		}
	}
	if crashing, of := v.properties.crashing(); d.Problem == nil && crashing > 0 {
		d.Serving, d.Desired, d.Progress.Goal = of-crashing, of, v.ID.name()
		d.Problem = &model.Problem{Code: codeCrashing, Message: because("a replica keeps crashing", v.properties.reason())}
		if len(replicas) == 0 {
			d.Problem.Class = model.Definite
		}
	}
	if d.Problem == nil {
		return nil
	}
	d.Problem.Failing = v.properties.Template.failing(d.Problem.Message)
	return d
}
