package translate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/failing"
)

func containerAppKind() *Kind {
	return &Kind{
		Type:       "Microsoft.App/containerApps",
		APIVersion: "2025-01-01",
		noun:       "Container App",
		quick:      true,
		empty:      func() properties { return &containerApp{} },
		actions:    []string{"start", "stop"},
		parts:      []partList{{noun: "custom domain", path: "configuration.ingress.customDomains", key: "name"}},
		children: []*Kind{{
			Type:         "Microsoft.App/containerApps/revisions",
			empty:        func() properties { return &revision{} },
			partOfParent: true,
			actions:      []string{"activate", "deactivate", "restart"},
			children: []*Kind{{
				Type:   "Microsoft.App/containerApps/revisions/replicas",
				empty:  func() properties { return &replica{} },
				wanted: func(o *Object) bool { return o.body.Properties.(*revision).mayHideCrashes() },
				keep:   maxReplicas,
			}},
		}},
	}
}

type containerApp struct {
	provisioned
	RunningStatus    string `json:"runningStatus,omitempty"`
	DeploymentErrors string `json:"deploymentErrors,omitempty"`
	Latest           string `json:"latestRevisionName,omitempty"`
	LatestReady      string `json:"latestReadyRevisionName,omitempty"`
	Environment      string `json:"managedEnvironmentId,omitempty"`
	Configuration    struct {
		Mode    string `json:"activeRevisionsMode,omitempty"`
		Ingress *struct {
			Traffic []trafficShare `json:"traffic,omitempty"`
			Domains []customDomain `json:"customDomains,omitempty"`
		} `json:"ingress,omitempty"`
	} `json:"configuration,omitzero"`
	Template appTemplate `json:"template,omitzero"`
}

type trafficShare struct {
	Revision string `json:"revisionName,omitempty"`
	Latest   bool   `json:"latestRevision,omitempty"`
	Weight   int    `json:"weight"`
}

type appTemplate struct {
	Containers     []container `json:"containers,omitempty"`
	InitContainers []container `json:"initContainers,omitempty"`
	Scale          struct {
		MinReplicas int `json:"minReplicas,omitempty"`
	} `json:"scale,omitzero"`
	// Settings is watcherd's own field, which stands for the whole template in a recording.
	Settings settings `json:"watcherdSettings,omitzero"`
}

func (t *appTemplate) UnmarshalJSON(data []byte) error {
	type fields appTemplate
	err := json.Unmarshal(data, (*fields)(t))
	if t.Settings == nil && len(t.Containers) > 0 {
		t.Settings = settings{}
		t.Settings.add("", data)
	}
	return err
}

type container struct {
	Name  string `json:"name,omitempty"`
	Image string `json:"image,omitempty"`
}

type revision struct {
	provisioned
	Created  string      `json:"createdTime,omitempty"`
	Active   *bool       `json:"active,omitempty"`
	Replicas *int        `json:"replicas,omitempty"`
	Health   string      `json:"healthState,omitempty"`
	Running  string      `json:"runningState,omitempty"`
	Details  string      `json:"runningStateDetails,omitempty"`
	Error    string      `json:"provisioningError,omitempty"`
	Template appTemplate `json:"template,omitzero"`
}

// UnmarshalJSON keeps no settings of an inactive revision, since an app has up to a hundred.
func (v *revision) UnmarshalJSON(data []byte) error {
	type fields revision
	err := json.Unmarshal(data, (*fields)(v))
	if !v.active() {
		v.Template.Settings = nil
	}
	return err
}

func (a *containerApp) stopped() string {
	if is(a.RunningStatus, "Stopped", "Suspended") && !a.failed() {
		return "stopped"
	}
	return ""
}

func (a *containerApp) asked(id ID, parts askedParts) { parts.add(id, a.Template.releasedImages()) }

// describe judges by the revisions: the app's own state says Succeeded and
// Running, and names a revision as ready, even while that revision crashes.
func (a *containerApp) describe(n *node, r *model.Resource) {
	r.Inspect = n.az("containerapp revision list --all", "-n", n.ID.name(), "-o", "table")
	r.Parts, r.Images = a.parts(n), a.Template.images()
	a.judgeDomains(n, r)
	revisions := below[*revision](n)
	if len(revisions) == 0 && a.Latest != "" {
		r.Unknown = "its revisions have not been read"
		return
	}
	slices.SortStableFunc(revisions, func(x, y typed[*revision]) int {
		return parseTime(y.properties.Created).Compare(parseTime(x.properties.Created))
	})
	if a.Latest == "" && len(revisions) > 0 {
		// The names are blank during any write, even one that makes no revision.
		named := *a
		named.Latest = revisions[0].ID.name()
		a = &named
	}
	latest := slices.IndexFunc(revisions, func(v typed[*revision]) bool { return is(v.ID.name(), a.Latest) })
	made := latest >= 0 && revisions[latest].properties.Template.covers(a.Template)
	what := a.Template.label()
	wanted := strings.Join(a.Template.images(), " ")
	label := cmp.Or(what, a.Latest)
	if made && len(a.Template.Settings) > 0 && len(revisions[latest].properties.Template.Settings) > 0 {
		if missing := a.Template.Settings.missingFrom(revisions[latest].properties.Template.Settings); len(missing) > 0 {
			made, label = false, "the change to its settings"
			what = "changes to " + quote(strings.Join(missing, ", "))
			wanted += " with " + what
		}
	}

	r.Rollout = &model.Rollout{
		Wanted:  model.Version{ID: a.Latest, Label: label},
		Desired: max(a.Template.Scale.MinReplicas, 1),
		Exposed: a.Configuration.Ingress != nil,
	}
	for i, v := range revisions {
		if (i != latest || !made) && v.properties.serves() && a.routesTo(v.ID.name()) {
			r.Rollout.Older = append(r.Rollout.Older, model.Version{ID: v.ID.name(), Label: cmp.Or(v.properties.Template.label(), v.ID.name())})
		}
	}
	if !made {
		if latest >= 0 || a.Latest == "" {
			r.Rollout.Wanted.ID = "after " + a.Latest + ": " + wanted
		}
		r.Rollout.Problem = a.noRevision(n, what)
		r.Origin = a.origin(n, r, nil, revisions)
		return
	}
	a.judge(n, r, revisions[latest], revisions)
	r.Origin = a.origin(n, r, &revisions[latest], slices.Concat(revisions[:latest], revisions[latest+1:]))
}

func (a *containerApp) doubt(n *node, r *model.Resource) {
	save := n.azSave("containerapp revision list --all", "-n", n.ID.name())
	absent := func(name string) bool { return name != "" && n.tree.find(n.ID.child("revisions", name).Key()) == nil }
	if absent(a.Latest) {
		r.Unknown, r.Save = "the snapshot lacks its latest revision, "+a.Latest, save
		return
	}
	if r.Rollout.Complete {
		return
	}
	if ingress := a.Configuration.Ingress; ingress != nil {
		for _, share := range ingress.Traffic {
			if share.Weight > 0 && absent(share.Revision) {
				r.Unknown, r.Save = "the snapshot lacks revision "+share.Revision+", which gets traffic", save
			}
		}
	}
	if s := n.translator.snapshot; r.Save == "" && absent(a.LatestReady) {
		s.notes = append(s.notes, "the snapshot lacks revision "+a.LatestReady+", which may still serve; save it with: "+save)
	}
}

func (*revision) withoutParent(app ID) model.Gap {
	return model.Gap{
		Resources: []string{app.String()},
		Why:       "the snapshot has revisions without their app",
		Save:      model.Command("az", "containerapp", "show", "--ids", app.String(), "-o", "json"),
	}
}

func (a *containerApp) single() bool { return is(a.Configuration.Mode, "", "Single") }

// routesTo reports whether a revision gets traffic while it runs. In single
// mode the weights name the latest revision even while an older one serves.
func (a *containerApp) routesTo(name string) bool {
	ingress := a.Configuration.Ingress
	if a.single() || ingress == nil {
		return true
	}
	shares := ingress.Traffic
	if len(shares) == 0 {
		shares = []trafficShare{{Latest: true, Weight: 100}}
	}
	return slices.ContainsFunc(shares, func(s trafficShare) bool {
		return s.Weight > 0 && (is(s.Revision, name) || s.Latest && is(name, a.Latest, a.LatestReady))
	})
}

// noRevision is for a template of which no revision was made. what names its images, or the settings that differ.
func (a *containerApp) noRevision(n *node, what string) *model.Problem {
	switch {
	case a.failed():
		cause := model.Cause{Code: revisionCode(a.DeploymentErrors, ""), Message: a.DeploymentErrors}
		problem := n.leftFailed("Azure failed to make a revision of "+what, cause, n.az("containerapp logs show", "-n", n.ID.name(), "--type", "system"))
		problem.Failing = a.Template.failing(a.DeploymentErrors)
		return problem
	case a.busy():
		return &model.Problem{Code: "InProgress", Message: "the write is still in progress, and no revision has been made from it"}
	}
	return &model.Problem{
		Code:    "NoRevision",
		Message: "Azure stored a template with " + what + " but made no revision from it",
		// A copy with no change makes no revision either. A suffix is a change, and must be new.
		Fix: n.az("containerapp revision copy", "-n", n.ID.name(), "--revision-suffix", parseTime(n.body.SystemData.LastModifiedAt).Format("r060102150405")),
	}
}

// judge fills in the rollout from the revision that was made of the app's template.
func (a *containerApp) judge(n *node, r *model.Resource, latest typed[*revision], all []typed[*revision]) {
	rollout, v, name := r.Rollout, latest.properties, latest.ID.name()
	rollout.Step = step(true, !v.busy(), v.serves())
	logs := n.az("containerapp logs show", "-n", n.ID.name(), "--revision", name, "--tail", "100")
	events := n.az("containerapp logs show", "-n", n.ID.name(), "--type", "system")
	// In single mode Azure itself sets aside a revision that never took over.
	passedOver := a.single() && len(rollout.Older) > 0 && !is(a.LatestReady, name, "")
	r.Instances = instancesOf(latest)
	short := degradation(latest)
	if short != nil {
		short.Problem.Fix = n.az("containerapp replica list", "-n", n.ID.name(), "--revision", name)
		r.Degradation = short
	}

	switch {
	case !v.active() && !v.busy() && (!a.single() || !v.broken() && !passedOver):
		r.Deliberate = "its latest revision is deactivated"
	case v.broken():
		rollout.Problem = &model.Problem{
			Class: model.Definite, Code: revisionCode(v.reason(), "RevisionFailed"),
			Message: because("revision "+name+" failed", v.reason()), Fix: events, Failing: v.Template.failing(v.reason()),
		}
		if rollout.Problem.Code == codeCrashing && !v.idle() { // A console's log needs a replica.
			rollout.Problem.Fix = logs
		}
	case short != nil && short.Serving == 0 && short.Problem.Class == model.Definite:
		rollout.Problem = short.Problem
	case short != nil && short.Serving > 0 && is(v.Running, "Degraded") && len(rollout.Older) == 0:
		rollout.Finished, rollout.Ready, rollout.Problem = true, short.Serving, short.Problem
	case v.serves() && v.idle() && v.Template.Scale.MinReplicas > 0:
		rollout.Problem = &model.Problem{
			Code: "NoReplicas", Fix: events,
			Message: fmt.Sprintf("revision %s has no replica, though its minimum is %d", name, v.Template.Scale.MinReplicas),
		}
	case v.serves() && !passedOver:
		a.judgeTraffic(n, rollout, latest, all)
	case !v.serves() && !passedOver && !is(v.Running, "", "Activating", "Processing", "Degraded", "Stopped", "Deprovisioning") && !is(v.Health, "Unhealthy"):
		r.Unknown = "revision " + name + " is in the state " + quote(v.Running)
	default:
		state := cmp.Or(v.Running, v.State, "not running")
		if is(v.Health, "Unhealthy") {
			state += " and unhealthy"
		}
		rollout.Problem = &model.Problem{
			Code: revisionCode(v.reason(), "RevisionNotReady"), Fix: events,
			Message: because("revision "+name+" is "+quote(state)+", and has not taken over", v.reason()),
			Failing: v.Template.failing(v.reason()),
		}
	}
}

// judgeTraffic is for a latest revision that works.
func (a *containerApp) judgeTraffic(n *node, rollout *model.Rollout, latest typed[*revision], all []typed[*revision]) {
	name := latest.ID.name()
	if a.routesTo(name) {
		rollout.Complete, rollout.Ready = true, rollout.Desired
		return
	}
	var pinned []string
	dead := true
	for _, v := range all {
		if a.routesTo(v.ID.name()) {
			pinned = append(pinned, v.ID.name())
			dead = dead && (v.properties.broken() || !v.properties.active())
		}
	}
	rollout.Problem = &model.Problem{
		Code:    "TrafficPinned",
		Message: "traffic is assigned by name to " + cmp.Or(strings.Join(pinned, ", "), "other revisions") + ", so the healthy revision " + name + " gets none",
		Fix:     n.az("containerapp ingress traffic set", "-n", n.ID.name(), "--revision-weight", "latest=100"),
	}
	if dead && len(pinned) > 0 {
		rollout.Problem.Class, rollout.Problem.Code = model.Definite, "TrafficToDeadRevision"
		rollout.Problem.Message += "; no revision that has traffic is running"
		return
	}
	rollout.Pinned, rollout.Ready = true, rollout.Desired
}

func (v *revision) active() bool { return v.Active == nil || *v.Active }

func (v *revision) idle() bool {
	return is(v.Running, "ScaledToZero") || v.Replicas != nil && *v.Replicas == 0
}

func (v *revision) broken() bool {
	crashing, of := v.crashing()
	return v.failed() || is(v.Running, "Failed", "ActivationFailed") ||
		!v.serves() && revisionCode(v.Details+" "+v.Error, "") == codeImagePull ||
		crashing > 0 && crashing == of
}

func (v *revision) serves() bool {
	running := is(v.Running, "Running", "RunningAtMaxScale", "ScaledToZero") || v.Running == "" && is(v.Health, "Healthy")
	return running && v.active() && !v.failed() && !is(v.Health, "Unhealthy")
}

// reason is Azure's explanation without its replica counts, which move while the fault stays.
func (v *revision) reason() string {
	text := v.Details
	if !strings.Contains(text, v.Error) {
		text += " " + v.Error
	}
	if text == "" {
		return ""
	}
	text = regexp.MustCompile(`\b\d+/\d+ replicas`).ReplaceAllString(text, "Not all replicas")
	return regexp.MustCompile(`(^|\s)\d+/\d+ `).ReplaceAllString(text, "$1")
}

const (
	codeImagePull = "ImagePullFailed"
	codeCrashing  = "ContainerCrashing"
)

// revisionCode sorts Azure's free text into the causes that it commonly gives.
func revisionCode(text, fallback string) string {
	text = strings.ToLower(text)
	mentions := func(words ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(text, w) })
	}
	switch {
	case mentions("imagepull", "manifest_unknown", "unable to pull", "failed to pull"):
		return codeImagePull
	case mentions("does not match the listening port"):
		return "TargetPortMismatch"
	case mentions("crash"):
		return codeCrashing
	case mentions("deadline exceeded"):
		return "ProgressDeadlineExceeded"
	}
	return fallback
}

// failing reads from Azure's reason what other apps may suffer from too.
func (t appTemplate) failing(reason string) model.Evidence {
	images := t.images()
	var image string
	if i := slices.IndexFunc(images, func(image string) bool { return len(images) == 1 || strings.Contains(reason, image) }); i >= 0 {
		image = images[i]
	}
	switch revisionCode(reason, "") {
	case codeCrashing:
		return failing.Image(image)
	case codeImagePull:
		return failing.Pull(image, reason)
	}
	// A registry's refusal of the write itself has no fixed words, but quotes the image.
	if image != "" && strings.Contains(reason, image) {
		return failing.Pull(image, reason)
	}
	return failing.Capacity(reason, "")
}

func (t appTemplate) images() []string {
	var images []string
	for _, c := range slices.Concat(t.Containers, t.InitContainers) {
		if c.Image != "" {
			images = append(images, c.Image)
		}
	}
	return images
}

// covers reports whether a revision's template has every image that the app's asks for.
func (t appTemplate) covers(wanted appTemplate) bool {
	have := t.images()
	return len(have) == 0 || !slices.ContainsFunc(wanted.images(), func(image string) bool { return !is(image, have...) })
}

func (t appTemplate) label() string {
	images := t.images()
	for i, image := range images {
		images[i] = lastSegment(image)
	}
	return strings.Join(images, ", ")
}

func (a *containerApp) parts(n *node) *model.Parts {
	images := a.Template.releasedImages()
	parts := &model.Parts{Items: sortedParts(images, n.body.Parts), Settling: a.busy()}
	update := []string{"-n", n.ID.name()}
	for _, c := range a.Template.Containers {
		// A stock image beside a released one is a sidecar, unless it is a sample.
		if sampleImage(c.Image) || stockImage(c.Image) && len(images) == 0 {
			parts.Placeholder = c.Image
			update = append(update, "--container-name", c.Name)
			break
		}
	}
	command := n.azCommand("containerapp update", update...)
	parts.Restore = func(missing []model.Part) string {
		if slices.ContainsFunc(missing, func(part model.Part) bool { return !part.Replaceable }) {
			return redeployAdvice(missing)
		}
		if len(missing) != 1 {
			return "Run the release again."
		}
		return command.With("--image", missing[0].Name).String()
	}
	return parts
}

func (t appTemplate) releasedImages() []model.Part {
	var parts []model.Part
	for _, c := range t.Containers {
		if c.Image != "" && !stockImage(c.Image) {
			parts = append(parts, model.Part{Kind: "image", Name: c.Image, Replaceable: true})
		}
	}
	return sortedParts(parts)
}

// sampleImage reports whether an image is one of Microsoft's demonstrations.
func sampleImage(image string) bool {
	path, ok := strings.CutPrefix(strings.ToLower(image), "mcr.microsoft.com/")
	samples := []string{"k8se/quickstart", "k8se/samples/", "azuredocs/", "dotnet/samples", "appsvc/staticsite", "hello-world"}
	return ok && slices.ContainsFunc(samples, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
}

// stockImage reports whether an image is one that templates use to hold a place.
func stockImage(image string) bool {
	name := strings.ToLower(image)
	for _, prefix := range []string{"index.docker.io/", "docker.io/", "public.ecr.aws/docker/", "mcr.microsoft.com/mirror/docker/", "library/"} {
		name = strings.TrimPrefix(name, prefix)
	}
	if tag := strings.IndexAny(name, ":@"); tag >= 0 {
		name = name[:tag]
	}
	return sampleImage(image) ||
		is(name, "nginx", "httpd", "hello-world", "busybox", "alpine", "nginxdemos/hello", "traefik/whoami", "hashicorp/http-echo",
			"nginxinc/nginx-unprivileged", "mcr.microsoft.com/oss/nginx/nginx", "public.ecr.aws/nginx/nginx")
}
