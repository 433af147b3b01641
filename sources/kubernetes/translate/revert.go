package translate

import (
	"regexp"
	"strings"

	"github.com/watcherd/watcherd/model"
)

// Field managers, by the names that they give themselves.
var (
	reconcilerName = regexp.MustCompile(`(?i)controller|operator|reconcil|^manager$|^argocd$|^fleetagent|^configsync`)
	gitOpsName     = regexp.MustCompile(`^(argocd|kustomize-controller|helm-controller)`)
	handToolName   = regexp.MustCompile(`(?i)^(kubectl|oc$|helm$|k9s|mozilla|node-fetch|dashboard|terraform|hashicorp|pulumi|openapi-generator)`)
	restarterName  = regexp.MustCompile(`(?i)^(kubectl-rollout|reloader)$`)
)

// describeTemplate gives what is needed to see that a reconciler has put an earlier template back.
// id may be empty. Whatever writes to an object that has an owner is its operator, unless it is a tool that people run.
func describeTemplate(m meta, id string, images labelSet) *model.Template {
	writer := m.write.manager
	t := &model.Template{
		ID: id, Restarted: restarterName.MatchString(writer), GitOps: gitOpsName.MatchString(writer),
		Reconciled: !handToolName.MatchString(writer) && (m.ancestry().owner.name != "" || reconcilerName.MatchString(writer)),
	}
	for _, image := range images.all() {
		t.Images = append(t.Images, shortImage(image))
	}
	return t
}

// templateID is the controller's hash of the whole template where there is one, as only images and labels are read of it.
func templateID(w workload, wanted model.Version) string {
	switch w := w.(type) {
	case *statefulSet:
		return w.update
	case *daemonSet:
		return w.template.images.String()
	}
	if set, _, exists := strings.Cut(wanted.ID, "#"); exists {
		return set
	}
	return ""
}
