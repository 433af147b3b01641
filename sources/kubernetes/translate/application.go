package translate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/watcherd/watcherd/model"
)

const (
	kindAppProject = "AppProject.argoproj.io"
	// indexApplications files an Application under the names that its objects may know it by.
	indexApplications = "applications"

	skipReconcileAnnotation = "argocd.argoproj.io/skip-reconcile"
	argoController          = "argocd-application-controller"
	argoSynced              = "Synced"
	argoOutOfSync           = "OutOfSync"
)

type applicationObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Project     string       `json:"project"`
		Source      argoSource   `json:"source"`
		Sources     []argoSource `json:"sources"`
		Destination struct {
			Server string `json:"server"`
			Name   string `json:"name"`
		} `json:"destination"`
		SyncPolicy struct {
			Automated *struct {
				Enabled *bool `json:"enabled"`
				Prune   bool  `json:"prune"`
			} `json:"automated"`
		} `json:"syncPolicy"`
	} `json:"spec"`
	Status struct {
		Conditions []condition `json:"conditions"`
		Sync       struct {
			argoRevision
			Status string `json:"status"`
		} `json:"sync"`
		Health struct {
			Status string `json:"status"`
		} `json:"health"`
		History []struct {
			argoRevision
			DeployedAt metav1.Time `json:"deployedAt"`
		} `json:"history"`
		Resources      []argoResource `json:"resources"`
		OperationState argoOperation  `json:"operationState"`
	} `json:"status"`
}

type argoSource struct {
	RepoURL string `json:"repoURL"`
}

// argoRevision has one revision, or with several sources one for each.
type argoRevision struct {
	Revision  string   `json:"revision"`
	Revisions []string `json:"revisions"`
}

func (r argoRevision) joined() string { return cmp.Or(strings.Join(r.Revisions, "+"), r.Revision) }

type argoResource struct {
	Status          string `json:"status"`
	RequiresPruning bool   `json:"requiresPruning"`
	HookType        string `json:"hookType"`
	HookPhase       string `json:"hookPhase"`
}

type argoOperation struct {
	Phase      string      `json:"phase"`
	Message    string      `json:"message"`
	RetryCount int         `json:"retryCount"`
	StartedAt  metav1.Time `json:"startedAt"`
	Operation  struct {
		InitiatedBy struct {
			Username string `json:"username"`
		} `json:"initiatedBy"`
		Sync struct {
			argoRevision
			DryRun bool `json:"dryRun"`
		} `json:"sync"`
	} `json:"operation"`
	SyncResult struct {
		argoRevision
		Resources []argoResource `json:"resources"`
	} `json:"syncResult"`
}

// application is an Argo CD Application.
type application struct {
	meta
	project, repository string
	// local is set if it deploys to the cluster that it is in.
	local, automated, skipped bool
	status, health            string
	// compared is the revision that status is about, and synced the last that was synced in full.
	compared, synced string
	history          []string
	// edited is set if its spec has changed since the last sync that worked.
	edited bool
	// overridden is set if its spec has changed since synced was first deployed, as when a parameter is set.
	overridden bool
	// due is set if it is out of sync in a way that an automatic sync would mend.
	due bool
	// asked is the latest change of spec, sync of a new revision or sync by hand.
	asked     write
	operation syncOperation
	errorType string
	errorText string
}

// syncOperation is the latest sync.
type syncOperation struct {
	phase, message, revision string
	started                  instant
	tasks                    int
	retried, hookFailed      bool
}

func (op syncOperation) running() bool { return op.phase == "Running" || op.phase == "Terminating" }

func applicationKind() *Kind {
	revision := func(prefix string) []string { return under(prefix, "revision", "revisions") }
	return &Kind{
		Name: "Application", APIVersion: "argoproj.io/v1alpha1", Resource: "applications", Custom: true,
		fields: slices.Concat(conditionFields(), revision("status.sync"), revision("status.history"),
			revision("status.operationState.operation.sync"), revision("status.operationState.syncResult"),
			under("metadata.annotations", skipReconcileAnnotation),
			under("spec", "project", "source.repoURL", "sources.repoURL", "destination.server", "destination.name",
				"syncPolicy.automated.enabled", "syncPolicy.automated.prune"),
			under("status", "sync.status", "health.status", "history.deployedAt", "resources.status", "resources.requiresPruning"),
			under("status.operationState", "phase", "message", "retryCount", "startedAt", "operation.initiatedBy.username",
				"operation.sync.dryRun", "syncResult.resources.hookType", "syncResult.resources.hookPhase")),
		reader: readerOf[applicationObject]{record: readApplication, clean: cleanApplication},
		judge:  judgeApplication,
	}
}

var (
	retryNote = regexp.MustCompile(`\.? ?(Retrying attempt #\d+ at .*|\(retried \d+ times\)\.?)$`)
	// A refused patch is quoted whole, with any setting that it holds.
	quotedPatch = regexp.MustCompile(`(?s)(error when applying patch:).*?( ?to: ?Resource:|$)`)
)

func argoMessage(message string) string {
	message = strings.Join(strings.Fields(message), " ")
	return syncMessage(retryNote.ReplaceAllString(quotedPatch.ReplaceAllString(message, "$1$2"), ""))
}

func cleanApplication(o *applicationObject) {
	o.Spec.Source.RepoURL = repositoryURL(o.Spec.Source.RepoURL)
	for i, source := range o.Spec.Sources {
		o.Spec.Sources[i].RepoURL = repositoryURL(source.RepoURL)
	}
	for i, c := range o.Status.Conditions {
		o.Status.Conditions[i].Message = argoMessage(c.Message)
	}
	o.Status.OperationState.Message = argoMessage(o.Status.OperationState.Message)
}

func readApplication(o *applicationObject) record {
	spec, status := o.Spec, o.Status
	a := &application{
		meta: readMeta(&o.ObjectMeta), project: shared(spec.Project), repository: repositoryURL(spec.Source.RepoURL),
		local:   spec.Destination.Name == "in-cluster" || strings.HasPrefix(spec.Destination.Server, "https://kubernetes.default.svc"),
		skipped: o.Annotations[skipReconcileAnnotation] == "true",
		status:  shared(status.Sync.Status), health: shared(status.Health.Status), compared: status.Sync.joined(),
	}
	if len(spec.Sources) > 0 {
		a.repository = repositoryURL(spec.Sources[0].RepoURL)
	}
	if auto := spec.SyncPolicy.Automated; auto != nil && (auto.Enabled == nil || *auto.Enabled) {
		a.automated = true
		a.due = a.status == argoOutOfSync && (len(status.Resources) == 0 || slices.ContainsFunc(status.Resources, func(r argoResource) bool {
			return r.Status == argoOutOfSync && (auto.Prune || !r.RequiresPruning)
		}))
	}
	if i := slices.IndexFunc(status.Conditions, func(c condition) bool { return strings.HasSuffix(c.Type, "Error") }); i >= 0 {
		a.errorType, a.errorText = status.Conditions[i].Type, argoMessage(status.Conditions[i].Message)
	}

	// An Application has no status subresource, so its controller's every write may look like one to the spec.
	a.write = lastWrite(&o.ObjectMeta, func(f metav1.ManagedFieldsEntry) bool { return f.Manager != argoController && ownsSpec(f) })
	a.asked = a.write
	for _, entry := range status.History {
		a.edited = a.write.at > instantOf(entry.DeployedAt)
		if entry.joined() != a.synced {
			a.history = append(a.history, shared(entry.joined()))
			a.overridden = a.edited && !entry.DeployedAt.IsZero()
			a.synced, a.asked = entry.joined(), later(a.write, write{"argocd", "sync", instantOf(entry.DeployedAt)})
		}
	}
	if op := status.OperationState; !op.Operation.Sync.DryRun {
		a.operation = syncOperation{
			phase: shared(op.Phase), message: argoMessage(op.Message), revision: cmp.Or(op.SyncResult.joined(), op.Operation.Sync.joined()),
			started: instantOf(op.StartedAt), tasks: len(op.SyncResult.Resources), retried: op.RetryCount > 0,
			hookFailed: slices.ContainsFunc(op.SyncResult.Resources, func(r argoResource) bool {
				return r.HookType != "" && (r.HookPhase == "Failed" || r.HookPhase == "Error")
			}),
		}
		if user := op.Operation.InitiatedBy.Username; user != "" || a.operation.revision != a.synced {
			a.asked = later(a.asked, write{cmp.Or(user, "argocd"), "sync", a.operation.started})
		}
	}
	return a
}

func (a *application) topics(at ref) []topic {
	if !a.local {
		return nil
	}
	// One outside Argo CD's own namespace is called NAMESPACE_NAME.
	return []topic{{indexApplications, ref{name: at.name}}, {indexApplications, ref{name: at.namespace + "_" + at.name}}}
}

func judgeApplication(v *view, at ref) *model.Resource {
	a, ok := get[*application](v, at)
	if !ok {
		return nil
	}
	r := v.resource(at, a.meta)
	r.Source = &model.Source{Repository: a.repository, Applied: a.synced, Attempted: a.operation.revision, History: a.history, Asked: a.asked.at.time()}
	r.LastWrite = a.asked.attribution()
	op := a.operation
	wanted := cmp.Or(op.revision, a.synced)
	// No commit is to blame for an edit of the spec, and with several sources nothing says which one moved.
	if (wanted != a.synced || !a.overridden) && !strings.Contains(wanted, "+") {
		r.Source.Commit = commitIn(wanted)
	}
	// Another sync of what has been synced, as to undo drift, brings no new version.
	s := syncState{wanted: a.version(wanted), serving: sourceVersion(a.synced), applied: a.synced != "" && wanted == a.synced && !a.edited}
	stopped := op.message == "Operation terminated"
	overtaken := a.due && a.compared != op.revision
	mended := a.status == argoSynced && (!op.hookFailed || a.compared != op.revision)

	switch {
	case a.skipped:
		r.Deliberate = cmp.Or(r.Deliberate, "Argo CD is told to skip it")
	case op.running():
		a.assessRunning(&s)
	case a.errorType != "" && a.errorType != "SyncError":
		// No sync can be worked out, so nothing that it manages has changed.
		s.fail(model.Stalled, a.errorType, a.errorText)
		s.problem.Failing = model.Evidence{Kind: "repository", Name: a.repository}
		s.applied, r.OwnFault = a.synced != "", true
	case (op.phase == "Failed" || op.phase == "Error") && !stopped && !overtaken && !mended:
		s.fail(model.Definite, "SyncFailed", op.message)
		s.applied = s.applied || a.status == argoSynced
	case overtaken && a.errorType == "" && !v.hasSyncWindows(a.project):
		s.wanted, r.OwnFault = a.version(a.compared), true
		v.doubt(r, kindAppProject)
		s.neverAttempted(argoController, s.wanted.Label)
	case a.errorType != "" && a.status != argoSynced && !stopped:
		s.fail(model.Stalled, a.errorType, a.errorText)
		s.applied = a.synced != ""
	case a.health == "Degraded":
		s.fail(model.Stalled, a.health, "Argo CD calls something that it manages degraded")
		s.applied = true
	case a.status == argoOutOfSync && (!a.automated || overtaken || stopped):
		r.Deliberate = cmp.Or(r.Deliberate, "out of sync until it is synced by hand, or a sync window opens")
	case a.status == "":
		s.neverAttempted(argoController, s.wanted.Label)
	default:
		s.applied = true
	}
	if s.applied && a.status == argoSynced {
		// A commit that changes nothing is live with no sync.
		r.Source.Applied = cmp.Or(a.compared, a.synced)
		s.wanted.Label = cmp.Or(sourceVersion(r.Source.Applied).Label, s.wanted.Label)
	}
	if a.asked.operation == "sync" && a.asked.at == op.started && op.phase != "Succeeded" {
		r.LastWrite.Reported = model.Failed
		if op.running() {
			r.LastWrite.Reported = model.Started
		}
	}
	s.describe(r)
	return r
}

func (a *application) version(revision string) model.Version {
	return model.Version{ID: fmt.Sprint(revision, " ", a.write.at), Label: cmp.Or(sourceVersion(revision).Label, "its source")}
}

func (a *application) assessRunning(s *syncState) {
	op := a.operation
	waiting := strings.HasPrefix(op.message, "waiting for")
	switch {
	case op.retried && !waiting:
		s.fail(model.Stalled, "SyncFailed", op.message)
		return
	case strings.Contains(op.message, "pruning confirmation"):
		s.await(model.Approval, "SyncAwaitsConfirmation", op.message)
	case !op.retried && (strings.Contains(op.message, "completion of hook") || a.health == "Suspended"):
		s.await(model.Slow, "SyncRunning", op.message)
	default:
		s.await(model.Stalled, "SyncRunning", withDetail("the sync has not finished", op.message))
	}
	s.step, s.stepwise = int64(op.tasks), !op.retried
}

type appProjectObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		SyncWindows []struct{} `json:"syncWindows"`
	} `json:"spec"`
}

// windowedProject is an Argo CD project that allows syncs only at certain times. Its Applications do not say so.
type windowedProject struct{}

func appProjectKind() *Kind {
	return &Kind{
		Name: "AppProject", APIVersion: "argoproj.io/v1alpha1", Resource: "appprojects", Custom: true,
		fields: []string{"spec.syncWindows"},
		reader: readerOf[appProjectObject]{record: func(o *appProjectObject) record {
			if len(o.Spec.SyncWindows) == 0 {
				return nil
			}
			return &windowedProject{}
		}},
	}
}

func (*windowedProject) topics(at ref) []topic {
	return []topic{{indexApplications, ref{kind: kindAppProject, name: at.name}}}
}

func (v *view) hasSyncWindows(project string) bool {
	return v.populated(topic{indexApplications, ref{kind: kindAppProject, name: project}})
}
