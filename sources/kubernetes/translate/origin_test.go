package translate_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/watcherd/watcherd/model"
)

type deploymentEdit = func(*appsv1.Deployment)

func deployedBy(manager string, second int) deploymentEdit {
	return func(d *appsv1.Deployment) {
		d.ManagedFields = []metav1.ManagedFieldsEntry{written(manager, "", `{"f:spec":{}}`, second)}
	}
}

func finishedAt(version int) deploymentEdit {
	return func(d *appsv1.Deployment) {
		d.Status = appsv1.DeploymentStatus{Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1}
		progressing(corev1.ConditionTrue, "NewReplicaSetAvailable", setName("api", version))(d)
	}
}

// rollout is the Deployment api at a version whose template is edited, with a ReplicaSet and a pod made at a time.
func rollout(version, second int, edit func(*corev1.PodTemplateSpec), state podEdit, edits ...deploymentEdit) objects {
	d, set, p := deployment("api", version, 1, edits...), replicaSet("api", version, 1), pod("api", version, 0, state)
	edit(&d.Spec.Template)
	edit(&set.Spec.Template)
	set.CreationTimestamp, p.CreationTimestamp = at(second), at(second)
	return objects{d, set, p}
}

func retired(version, second int) objects {
	return objects{gone{pod("api", version, 0)}, replicaSet("api", version, 0, func(set *appsv1.ReplicaSet) { set.CreationTimestamp = at(second) })}
}

func usingSettings(t *corev1.PodTemplateSpec) {
	t.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "settings"}}}}
}

func configMap(name, manager, fields string, second int) objects {
	c := &corev1.ConfigMap{ObjectMeta: named(name), Data: map[string]string{"key": confidential}}
	c.ManagedFields = []metav1.ManagedFieldsEntry{written(manager, "", fields, second)}
	return objects{c}
}

// originStory is a step each minute, and the change and the way back of the first finding.
type originStory struct {
	name  string
	steps []objects
	want  string
}

func originStories() []originStory {
	const data, image = `{"f:data":{"f:key":{}}}`, "containers[main].image: registry.example.com/api:1 → registry.example.com/api:"
	ready, crash := func(*corev1.Pod) {}, crashed(3, 1, "Error")
	first := func(edits ...deploymentEdit) objects {
		edits = append(edits, deployedBy("helm", longAgo), finishedAt(1))
		return slices.Concat(objects{node("a", true)}, rollout(1, longAgo, usingSettings, ready, edits...), configMap("settings", "helm", data, longAgo))
	}
	bad := func(version int, manager string, edits ...deploymentEdit) objects {
		second := 60 * (version - 1)
		return rollout(version, second, usingSettings, crash, append(edits, deployedBy(manager, second))...)
	}
	retuned := func(t *corev1.PodTemplateSpec) {
		usingSettings(t)
		c := &t.Spec.Containers[0]
		c.Image, c.Args = "registry.example.com/api:1", []string{confidential, "-v"}
		c.Env = []corev1.EnvVar{{Name: "TOKEN", Value: confidential + "!"}}
		c.Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("64Mi")}
	}
	restarted := func(t *corev1.PodTemplateSpec) {
		usingSettings(t)
		t.Spec.Containers[0].Image, t.Annotations = "registry.example.com/api:1", map[string]string{"kubectl.kubernetes.io/restartedAt": "now"}
	}
	mounting := func(t *corev1.PodTemplateSpec) {
		source := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "files"}}
		t.Spec.Volumes = []corev1.Volume{{Name: "etc", VolumeSource: corev1.VolumeSource{ConfigMap: source}}}
	}
	good := slices.Concat(rollout(2, 60, usingSettings, ready, deployedBy("ci", 60), finishedAt(2)), retired(1, longAgo))
	breaks := func(version, created int) objects {
		return objects{pod("api", version, 0, crash, func(p *corev1.Pod) { p.CreationTimestamp = at(created) })}
	}
	release := func(revision int, status string) objects {
		return objects{helmSecret(revision, status, 60*(revision-1), 60*(revision-1))}
	}
	installed := append(first(inRelease), helmSecret(1, "superseded", longAgo, longAgo))
	fluxed := append(first(byFlux), repository(1, longAgo, readyNow), kustomization("apps", 1, 1, "", readyNow))
	pushed := objects{repository(2, 60, readyNow), kustomization("apps", 2, 2, "", readyNow)}
	// synced is an Application whose spec was last edited at a time, and that synced these revisions in turn, the last at second 60.
	synced := func(edited int, before, now string) object {
		a := custom("argoproj.io/v1alpha1", "Application", "store", fmt.Sprintf(
			`{'spec':{'destination':{'name':'in-cluster'},'source':{'repoURL':'https://git.example.com/shop'}},'status':{'sync':{'status':'Synced',%[2]s},`+
				`'history':[{%[1]s,'deployedAt':'%[3]s'},{%[2]s,'deployedAt':'%[4]s'}]}}`, before, now, stamp(longAgo), stamp(60)))
		a.SetManagedFields([]metav1.ManagedFieldsEntry{written("argocd-server", "", `{"f:spec":{}}`, edited)})
		return a
	}
	one, two := "'revision':'"+commit(1)+"'", "'revision':'"+commit(2)+"'"
	const (
		undo     = "kubectl -n shop rollout undo deployment/api --to-revision=1"
		noCommit = "argocd-controller | " + image + "2 | Revert the change in the source of Application shop/store, which would undo a rollback made in the cluster."
	)
	return []originStory{
		{"a first version", []objects{{node("a", true)}, bad(2, "ci")}, "ci |  | "},
		{"settings alone", []objects{first(), rollout(2, 60, retuned, crash, deployedBy("ci", 60))},
			"ci | containers[main].args changed; containers[main].env[TOKEN] changed; containers[main].limits.memory: (none) → 64Mi | " + undo},
		{"two bad versions with none serving", []objects{first(), append(bad(2, "ci"), retired(1, longAgo)...), append(bad(3, "ci"), retired(2, 60)...)},
			"ci | " + image + "3 | " + undo},
		{"found after a restart, with none serving", []objects{slices.Concat(objects{node("a", true)}, bad(2, "ci"), retired(1, longAgo))}, "ci | " + image + "2 | " + undo},
		{"Helm calls two bad revisions deployed", []objects{installed, append(bad(2, "helm", inRelease), release(2, "superseded")...),
			slices.Concat(bad(3, "helm", inRelease), retired(2, 60), release(3, "deployed"))}, "helm | " + image + "3 | helm -n shop rollback store 1"},
		{"Helm follows a bad kubectl", []objects{append(installed, helmSecret(2, "superseded", longAgo+1, longAgo+1)), bad(2, "kubectl-set", inRelease),
			slices.Concat(bad(3, "helm", inRelease), retired(2, 60), release(3, "deployed"))}, "helm | " + image + "3 | " + undo},
		{"Helm's history is not read", []objects{first(inRelease), bad(2, "helm", inRelease)}, "helm | " + image + "2 | helm -n shop rollback store"},
		{"and its last revision was bad too", []objects{first(inRelease), bad(2, "helm", inRelease), append(bad(3, "helm", inRelease), retired(2, 60)...)},
			"helm | " + image + "3 | " + undo},
		{"Helm fails", []objects{installed, append(bad(2, "helm", inRelease), release(2, "failed")...)},
			"helm (upgrade) | " + image + "2 | helm -n shop rollback store 1"},
		{"kubectl on a release", []objects{installed, bad(2, "kubectl-set", inRelease)}, "kubectl set | " + image + "2 | " + undo},
		{"Flux, whose repository moves on", []objects{fluxed, append(bad(2, "kustomize-controller", byFlux), pushed...),
			{repository(3, 120, readyNow), kustomization("apps", 3, 3, "", readyNow)}, {pod("api", 2, 0, crashed(4, 1, "Error"))}},
			"kustomize-controller " + commit(2) + " ssh://git.example.com/shop | " + image + "2 | git revert " + commit(2) + " --mainline=1"},
		{"kubectl on what Flux applies", []objects{fluxed, bad(2, "kubectl-set", byFlux)}, "kubectl set | " + image + "2 | " + undo},
		{"Argo CD syncs a commit", []objects{first(byArgo), append(bad(2, "argocd-controller", byArgo), synced(longAgo, one, two))},
			"argocd-controller " + commit(2) + " https://git.example.com/shop | " + image + "2 | git revert " + commit(2) + " --mainline=1"},
		{"a parameter is set on an Application", []objects{first(byArgo), append(bad(2, "argocd-controller", byArgo), synced(59, one, one))}, noCommit},
		{"an Application has two sources", []objects{first(byArgo),
			append(bad(2, "argocd-controller", byArgo), synced(longAgo, one, "'revisions':['"+commit(1)+"','"+commit(2)+"']"))}, noCommit},
		{"Argo CD in another cluster", []objects{first(), bad(2, "argocd-controller")},
			"argocd-controller | " + image + "2 | Revert the change in Git, since argocd-controller would undo a rollback made in the cluster."},
		{"an operator", []objects{first(), bad(2, "db-operator")}, "db-operator | " + image + "2 | "},

		{"an edit after a good deploy", []objects{first(), good, configMap("settings", "kubectl-edit", data, 120), breaks(2, 60)},
			"kubectl edit (update of ConfigMap settings) | ConfigMap settings changed | "},
		{"and a second, to mend it", []objects{first(), good, configMap("settings", "kubectl-edit", data, 120), breaks(2, 60), nil, configMap("settings", "ann", data, 300)},
			"kubectl edit (update of ConfigMap settings) | ConfigMap settings changed | "},
		{"an edit and a restart", []objects{first(), configMap("settings", "kubectl-edit", data, 60), rollout(2, 120, restarted, crash, deployedBy("kubectl-rollout", 120))},
			"kubectl edit (update of ConfigMap settings) | ConfigMap settings changed | "},
		{"an upgrade of only the ConfigMap", []objects{installed, append(release(2, "deployed"), configMap("settings", "helm", data, 60)...), breaks(1, longAgo)},
			"helm (update of ConfigMap settings) | ConfigMap settings changed | helm -n shop rollback store 1"},
		{"an edit of a mounted one", []objects{append(rollout(1, longAgo, mounting, ready, finishedAt(1)), node("a", true)),
			configMap("files", "kubectl-edit", data, 60), breaks(1, longAgo)}, "kubectl edit (update of ConfigMap files) | ConfigMap files changed | "},
		{"an edit of another", []objects{first(), good, append(configMap("other", "kubectl-edit", data, 120), breaks(2, 60)...)}, "ci | " + image + "2 | " + undo},
		{"an edit of its labels", []objects{first(), good, append(configMap("settings", "kubectl-label", `{"f:metadata":{}}`, 120), breaks(2, 60)...)},
			"ci | " + image + "2 | " + undo},
		{"an edit after a bad deploy", []objects{first(), bad(2, "ci"), configMap("settings", "kubectl-edit", data, 120)}, "ci | " + image + "2 | " + undo},
		{"a write that only scales", []objects{append(first(), retired(0, 2*longAgo)...),
			{rollout(1, longAgo, usingSettings, ready, deployedBy("ci", 60), finishedAt(1))[0], breaks(1, longAgo)[0]}}, "ci |  | "},
	}
}

func TestTheChangeAndTheWayBack(t *testing.T) {
	for _, s := range originStories() {
		for _, replayed := range []bool{false, true} {
			t.Run(s.name+" "+strconv.FormatBool(replayed), func(t *testing.T) {
				w := newWatcher(t)
				for i, step := range s.steps {
					if replayed {
						w.applyRecorded(step)
						step = nil
					}
					w.see(60*i, step...)
				}
				findings := slices.DeleteFunc(w.findingsBy(3600), func(f model.Finding) bool { return f.CausedBy != "" })
				if len(findings) == 0 || findings[0].Change == nil {
					t.Fatalf("got %+v", findings)
				}
				change := findings[0].Change
				got := fmt.Sprintf("%s | %s | %s", strings.TrimSpace(change.Who()+" "+change.Commit+" "+change.Source),
					strings.ReplaceAll(change.Diff.String(), "\n", "; "), findings[0].Undo)
				if got != s.want {
					t.Errorf("got  %s\nwant %s", got, s.want)
				}
			})
		}
	}
}

func (w *watcher) applyRecorded(objs objects) {
	for _, obj := range objs {
		deleted, isDeleted := obj.(gone)
		if isDeleted {
			obj = deleted.Object
		}
		recorded, err := w.translator.Redact(obj)
		if err == nil {
			err = w.translator.Apply(recorded, isDeleted)
		}
		if err != nil || strings.Contains(string(recorded), confidential) {
			w.t.Fatalf("%s: %v", recorded, err)
		}
	}
}

func (w *watcher) rolloutsBy(seconds int) string {
	w.engine.Advance(at(seconds).Time)
	batch, err := w.engine.Drain()
	if err != nil {
		w.t.Fatal(err)
	}
	var lines []string
	for _, r := range batch.Rollouts {
		lines = append(lines, fmt.Sprintf("%s>%s %s", r.From, r.To, r.Outcome))
	}
	slices.Sort(lines)
	return strings.Join(lines, ", ")
}

func TestAGoodDeployDoesNotFailWithItsConfigMap(t *testing.T) {
	w := newWatcher(t)
	i := slices.IndexFunc(originStories(), func(s originStory) bool { return s.name == "an edit after a good deploy" })
	for minute, step := range originStories()[i].steps {
		w.see(60*minute, step...)
	}
	if got := w.rolloutsBy(3600); got != "api:1>api:2 worked" {
		t.Error(got)
	}
}

func TestRolloutsOfAKindThatARuleJudges(t *testing.T) {
	w := newWatcher(t)
	starting, failed := isReady("Unknown", "", ""), isReady("False", "RevisionFailed", "")
	for minute, step := range []struct {
		created, ready int
		conditions     string
	}{{1, 1, readyNow}, {2, 1, starting}, {2, 2, readyNow}, {3, 2, failed}, {4, 4, readyNow}} {
		w.see(120*minute, custom("serving.knative.dev/v1", "Service", "fn", fmt.Sprintf(
			`{'status':{'latestCreatedRevisionName':'fn-%d','latestReadyRevisionName':'fn-%d','conditions':[%s]}}`, step.created, step.ready, step.conditions)))
	}
	if got := w.rolloutsBy(3600); got != "fn-1>fn-2 worked, fn-2>fn-3 failed, fn-3>fn-4 worked" {
		t.Error(got)
	}
}

func TestRunbooks(t *testing.T) {
	const wiki = "https://wiki.example.com/view?page=7"
	for own, want := range map[string]string{
		"": wiki, "http://ann:" + confidential + "@example.com/api": "http://example.com/api", "javascript:alert(1)": "", "https://example.com/a|b": "",
	} {
		w := newWatcher(t)
		w.applyRecorded(append(badUpdate("api", func(d *appsv1.Deployment) { d.Annotations[model.RunbookAnnotation] = own }),
			node("a", true), namespace(func(n *corev1.Namespace) { n.Annotations = map[string]string{model.RunbookAnnotation: wiki} })))
		w.see(0)
		if got := w.findingsBy(3600)[0].Runbook; got != want {
			t.Errorf("%q gave %q", own, got)
		}
	}
}
