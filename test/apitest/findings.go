package apitest

import (
	"time"

	"github.com/watcherd/watcherd/model"
)

// Firing returns a warning about the Deployment of that name, which is also its id. It began age ago.
func Firing(name string, age time.Duration) model.Finding {
	since := time.Now().Add(-age).UTC().Truncate(time.Second)
	return model.Finding{
		ID: name, Incident: "incident-" + name, Detector: "silent-rollback", Resource: "k8s://prod/shop/deployment/" + name,
		State: model.Firing, Severity: model.Warning,
		Summary: "Deployment shop/" + name + " still serves 1.4; 1.5 never became ready",
		Cause:   model.Cause{Code: "CrashLoopBackOff", Message: "the container exits with code 1"},
		Fix:     "kubectl -n shop logs deployment/" + name + " --previous",
		Change:  &model.Attribution{Actor: "helm", Operation: "update", Reported: model.Succeeded, Time: since.Add(-5 * time.Second)},
		Since:   since, FiredAt: since.Add(40 * time.Second),
		Labels: map[string]string{model.LabelCluster: "prod", model.LabelNamespace: "shop"},
	}
}

// Symptom returns a critical finding that root causes, about the Service of that name.
func Symptom(name string, root model.Finding) model.Finding {
	f := root
	f.ID, f.CausedBy, f.Detector, f.Severity, f.Change = name, root.ID, "empty-backend-pool", model.Critical, nil
	f.Resource, f.Summary = "k8s://prod/shop/service/"+name, "Service shop/"+name+" has no members"
	f.Cause, f.Fix = model.Cause{Code: "NoReadyPods", Message: "none of its pods is ready"}, ""
	f.Since, f.FiredAt = root.Since.Add(time.Second), root.FiredAt.Add(time.Second)
	return f
}

// Pending returns the finding as it was before it fired.
func Pending(f model.Finding) model.Finding {
	f.State, f.Incident, f.FiredAt = model.Pending, "", time.Time{}
	return f
}

// Resolved returns the finding as it is once mended, a minute after it fired.
func Resolved(f model.Finding) model.Finding {
	f.State, f.ResolvedAt = model.Resolved, f.FiredAt.Add(time.Minute)
	return f
}
