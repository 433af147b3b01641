package engine

import (
	"cmp"
	"time"

	"github.com/watcherd/watcherd/model"
)

// The kubelet's words for a container that does not run.
const (
	codeCrashLoop = "CrashLoopBackOff"
	codeImagePull = "ImagePullBackOff"
	codeConfig    = "CreateContainerConfigError"
)

// pullHold outlasts the kubelet's first back-off of 10 s, the wait for its next round, and a second try.
const pullHold = 30 * time.Second

// due reports whether a fault's evidence has lasted for as long as its kind needs.
func (e *Engine) due(a *Assessment, fault *Fault, final bool) bool {
	mode, code := e.options.Mode, fault.Finding.Cause.Code
	class, hold := fault.class, mode.hold
	instances := a.Resource.Instances
	switch {
	case !mode.afterDeploy:
	case a.Restarted:
		return true
	case code == codeCrashLoop && instances != nil && a.Restarts > 0 && instances.MostRestarts <= a.Restarts:
		return false
	case a.Soaking && instances != nil && instances.Lapsed > 0:
		class = model.Definite
	case code == codeImagePull:
		hold = max(hold, min(pullHold, mode.settle))
	case class != model.Definite && lacksConfig(fault):
		// The daemon waits for whoever may yet make it. After a deploy, only a controller would.
		return e.lasted(fault, "config") >= max(hold, mode.settle)
	}
	return class == model.Definite && (e.lasted(fault, "definite") >= hold || final)
}

func lacksConfig(fault *Fault) bool {
	missing := fault.track.verdict.Failing.Kind
	return fault.Finding.Cause.Code == codeConfig || missing == "secret" || missing == "configmap"
}

// restartFault is the fault of a workload that was restarted when it must not be, and looks healthy again.
func (e *Engine) restartFault(r *model.Resource) Fault {
	problem := &model.Problem{Code: "Restarted", Message: "a container was restarted"}
	if r.Instances != nil {
		problem = cmp.Or(r.Instances.LastExit, problem)
	}
	return e.rolloutFault(r, problem, " was restarted during the soak")
}
