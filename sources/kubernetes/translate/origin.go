package translate

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/tags"
)

// provenSeconds is how long a template must have been kept to count as having served, if it is down when it is replaced.
const provenSeconds = 60 * 60

// commit is what an object's annotations say that it was built from.
type commit struct{ id, source string }

func commitOf(annotations map[string]string) commit {
	clean := func(text string) string {
		return withoutURLSecrets(repositoryURL(model.Printable(strings.TrimSpace(text))))
	}
	id, source := annotations[model.CommitAnnotation], annotations[model.SourceAnnotation]
	if id == "" && source == "" {
		return commit{}
	}
	return commit{cmp.Or(commitIn(id), clean(id)), clean(source)}
}

// record replaces the annotations with what is kept of them.
func (c commit) record(annotations map[string]string) {
	for name, value := range map[string]string{model.CommitAnnotation: c.id, model.SourceAnnotation: c.source} {
		if delete(annotations, name); value != "" {
			annotations[name] = value
		}
	}
}

var gitRevision = regexp.MustCompile(`(?:^|[/+]|sha1:)([0-9a-f]{40})(?:$|\+)`)

// commitIn finds the commit in a revision as GitOps tools spell it. A chart's version or an artifact's digest has none.
func commitIn(revision string) string {
	if match := gitRevision.FindStringSubmatch(revision); match != nil {
		return match[1]
	}
	return ""
}

func originFields() []string {
	return slices.Concat(under("metadata.annotations", model.CommitAnnotation, model.SourceAnnotation),
		under("spec.template.metadata.annotations", model.CommitAnnotation, model.SourceAnnotation, settingsAnnotation))
}

func cleanWorkload(m *metav1.ObjectMeta, t *corev1.PodTemplateSpec) {
	commitOf(m.Annotations).record(m.Annotations)
	recordSettings(t)
}

// history is what is known of a workload whose template was seen to change. Its object has only the present one.
type history struct {
	// asked is the write that set the present template.
	asked write
	// served is the last earlier template that worked, and was asked for at servedAt. It has no images if none did.
	served   revision
	servedAt instant
	// left is when the first template after that was asked for, and detours how many have come and gone since.
	left    instant
	detours int
	// leftOutsideHelm is set if another tool asked for that first template, so that no revision of a release did.
	leftOutsideHelm bool
	// diff is from served to the present template, and abandoned that of the template before, if it did not work.
	diff, abandoned *model.Diff
}

func (w *workloadSpec) revision() revision {
	return revision{images: w.template.images, settings: w.settings, controller: w.controllerRevision}
}

func (w *workloadSpec) carryOver(previous record) {
	before := previous.(workload).common()
	switch {
	case before.uid != w.uid:
		return
	case before.template == w.template && differences(before.revision(), w.revision()) == nil:
		w.history, w.worked = before.history, w.worked || before.worked
		return
	}
	was := cmp.Or(before.history, &history{})
	h := &history{asked: w.write, served: was.served, servedAt: was.servedAt, left: was.left, detours: was.detours + 1, abandoned: was.diff}
	h.leftOutsideHelm = was.leftOutsideHelm
	if before.worked && (before.anyReady || w.write.at-was.asked.at > provenSeconds) {
		h = &history{asked: w.write, served: before.revision(), servedAt: cmp.Or(was.asked.at, before.write.at), left: w.write.at}
		h.leftOutsideHelm = !isHelm(w.write.manager)
	}
	if h.served.images != "" {
		h.diff = differences(h.served, w.revision())
	}
	w.history = h
}

// noteStatus takes the counts of a status that describes the present spec.
func (w *workloadSpec) noteStatus(observed bool, pods, updated, ready int32) {
	w.anyReady = ready > 0
	w.worked = observed && ready > 0 && pods == updated && int(min(updated, ready)) >= w.replicas
}

// servedRevision returns the version that served before the wanted one, and when it was left. It has no images if there was none.
func (v *view) servedRevision(at ref, w *workloadSpec, a *assessment) (served revision, left instant) {
	h := cmp.Or(w.history, &history{})
	served, left = h.served, h.left
	if len(a.older) > 0 {
		serving := a.older[0]
		if differences(serving, served) != nil {
			served, left = revision{}, 0
		}
		// Pods have no settings of their own.
		serving.settings = cmp.Or(serving.settings, served.settings)
		served = serving
	}
	if at.kind != kindDeployment && at.kind != kindArgoRollout {
		return served, left
	}
	sets := slices.DeleteFunc(v.replicaSetsOf(at), func(set found[*replicaSet]) bool { return revisionOf(set).id == a.rollout.Wanted.ID })
	i := slices.IndexFunc(sets, func(set found[*replicaSet]) bool {
		switch {
		case served.id != "":
			return revisionOf(set).id == served.id
		case w.history == nil:
			// With no word on which worked, it is the one before.
			return true
		}
		return set.is.images == served.images && (left == 0 || set.is.created < left)
	})
	if i < 0 {
		return served, left
	}
	served.images, served.number, served.skipped = sets[i].is.images, sets[i].is.number, i > 0
	next := a.asked
	if i > 0 {
		next = sets[i-1].is.created
	}
	// A ReplicaSet that is used again keeps its age.
	if left == 0 && next > sets[i].is.created {
		left = next
	}
	return served, left
}

// origin says how a workload's template came to be. Only for one in trouble does it work out the way back, and look at what it reads.
func (v *view) origin(at ref, w *workloadSpec, a *assessment, troubled bool) *model.Origin {
	h := cmp.Or(w.history, &history{})
	if a.asked > h.asked.at+automaticSeconds {
		// The template changed in a field that is not read.
		h = &history{}
	}
	asked := cmp.Or(h.asked.at, a.asked)
	if asked == 0 {
		asked = w.write.at
		for _, p := range a.instances.pods {
			asked = min(asked, cmp.Or(p.is.created, asked))
		}
	}
	o := &model.Origin{Asked: asked.time(), Diff: h.diff, Commit: w.commit.id, Source: w.commit.source}
	if !troubled {
		return o
	}
	since, proven := asked, w.worked || a.rollout.Finished || a.rollout.Complete
	if served, left := v.servedRevision(at, w, a); served.images != "" {
		wanted := w.revision()
		if served.id != "" && a.wanted.settings != (settings{}) {
			// Unlike a custom kind's template, a ReplicaSet's has its defaults filled in.
			wanted = a.wanted
		}
		o.Diff = differences(served, wanted)
		if o.Diff != nil || served.id != "" || w.history == nil {
			o.Undo = v.undo(at, w, a, served, cmp.Or(left, w.write.at))
		}
		if onlyRestarts(o.Diff) {
			// What fails is what the pods read as they start, so the rollout that counts is the one before.
			since, proven = min(cmp.Or(served.created, h.servedAt), cmp.Or(h.servedAt, served.created)), true
		}
	}
	o.Configs = v.configWrites(at, w, a, since, proven)
	return o
}

var restartAnnotation = regexp.MustCompile(`(?i)^annotations\[.*(restart|reload)`)

func onlyRestarts(diff *model.Diff) bool {
	return diff != nil && !slices.ContainsFunc(*diff, func(c model.FieldChange) bool { return !restartAnnotation.MatchString(c.Field) })
}

// undo goes back to a revision that was left at a time, in the tool that left it. It is empty if that revision cannot be named.
func (v *view) undo(at ref, w *workloadSpec, a *assessment, served revision, left instant) string {
	h := cmp.Or(w.history, &history{asked: w.write})
	// Without a revision's number, both tools go back by one.
	direct := !served.skipped && h.detours == 0 && (served.number > 0 || w.history != nil)
	back := model.ParseFix(v.helmRollback(w.release, h.asked.manager, left))
	object := strings.ToLower(at.kind) + "/" + at.name
	kubectl := model.ParseFix(v.kubectl(at.namespace, "rollout", "undo", object))
	switch {
	case back.Words != nil && !h.leftOutsideHelm:
	case direct && isHelm(h.asked.manager) && w.release.name != "" && len(v.helmHistory(w.release)) == 0:
		back = model.ParseFix(v.helm(w.release.namespace, "rollback", w.release.name))
	case at.kind == kindArgoRollout && served.number > 0:
		// kubectl takes no flag before the name of a plugin.
		back = model.ParseFix("kubectl argo rollouts" + strings.TrimPrefix(v.kubectl(at.namespace, "undo", at.name), "kubectl")).
			With("--to-revision=" + strconv.Itoa(served.number))
	case served.number > 0:
		back = kubectl.With("--to-revision=" + strconv.Itoa(served.number))
	case at.kind == kindDeployment || at.kind == kindArgoRollout:
		return ""
	case served.controller != "":
		name := at.name + "-" + strings.TrimPrefix(served.controller, at.name+"-")
		number := v.kubectl(at.namespace, "get", "controllerrevision", name, "-o", "jsonpath={.revision}")
		back = kubectl.With("--to-revision").WithOutputOf(model.ParseFix(number))
	case direct:
		back = kubectl
	default:
		return ""
	}
	if a.stuck != "" {
		back = model.Chain(back, model.ParseFix(v.kubectl(at.namespace, "delete", "pod", a.stuck)))
	}
	return back.String()
}

func isHelm(manager string) bool { return strings.EqualFold(manager, "helm") }

// helmRollback goes back to the revision before the one that made a write. It is empty if the write was not Helm's, or its history is not known.
func (v *view) helmRollback(release ref, manager string, written instant) string {
	if !isHelm(manager) || release.name == "" {
		return ""
	}
	history := v.helmHistory(release)
	i := slices.IndexFunc(history, func(r *helmRevision) bool { return r.created != 0 && r.created <= written })
	if i < 0 {
		return ""
	}
	return v.rollbackTo(release, lastGood(history[i+1:]))
}

func (v *view) rollbackTo(release ref, good *helmRevision) string {
	if good == nil {
		return ""
	}
	return v.helm(release.namespace, "rollback", release.name, strconv.Itoa(good.number))
}

// traceRelease gives a Helm release the origin of the workloads that its revision changed, and a runbook of theirs.
func (v *view) traceRelease(at ref, history []*helmRevision, r *model.Resource) {
	workloads, rolledBack := list[workload](v, topic{indexReleased, at}), r.Rollout.RolledBack
	o, revision := &model.Origin{}, history[0]
	if rolledBack {
		revision = history[1]
	} else if !r.Rollout.Complete {
		o.Undo = v.rollbackTo(at, lastGood(history[1:]))
	}
	var diff model.Diff
	for _, w := range workloads {
		spec := w.is.common()
		if runbook := spec.annotations.value(model.RunbookAnnotation); runbook != "" {
			r.Tags = tags.Inherit(map[string]string{model.RunbookAnnotation: runbook}, r.Tags)
		}
		var own *model.Origin
		switch h := spec.history; {
		case !r.Rollout.Complete && !rolledBack:
			a := w.is.assess(v, w.ref)
			unfinished := !a.rollout.Complete && !a.rollout.Finished
			if own = v.origin(w.ref, spec, &a, unfinished); unfinished && strings.HasPrefix(own.Undo, "helm ") {
				// Helm calls a revision deployed whether or not its pods came up.
				o.Undo = own.Undo
			} else if !unfinished && own.Asked.Before(revision.created.time()) {
				continue
			}
		case h == nil || h.asked.at < revision.created || !isHelm(h.asked.manager):
			continue
		case rolledBack:
			own = &model.Origin{Diff: h.abandoned}
		default:
			own = &model.Origin{Diff: h.diff, Commit: spec.commit.id, Source: spec.commit.source}
		}
		o.Commit, o.Source = cmp.Or(o.Commit, own.Commit), cmp.Or(o.Source, own.Source)
		for _, change := range *cmp.Or(own.Diff, &model.Diff{}) {
			if len(workloads) > 1 {
				change.Field = w.kind + " " + w.name + " " + change.Field
			}
			diff = append(diff, change)
		}
	}
	if o.Diff, r.Origin = bounded(diff), o; o.Diff == nil && rolledBack {
		if u := v.findRollback(at, revision); u.set.is != nil {
			o.Diff = differences(revisionOf(u.restored), revisionOf(u.set))
		}
	}
}
