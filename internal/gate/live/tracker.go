package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/internal/gate"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/kubernetes"
	"github.com/watcherd/watcherd/sources/kubernetes/translate"
	"github.com/watcherd/watcherd/util/english"
	"github.com/watcherd/watcherd/util/redact"
)

// trackTimeout bounds the questions to the tool and the cluster about what was applied.
const trackTimeout = time.Minute

// tracker is the [gate.Tracker] for kubectl and Helm.
type tracker struct {
	program string
	args    arguments
	list    func(context.Context, gate.Run) ([]applied, error)
	cluster config.Kubernetes
	source  *kubernetes.Source
	// namespace is that of an object that names none, and release is Helm's.
	namespace, release string
	// configs are the ConfigMaps and Secrets that the run wrote, by namespace.
	configs map[string][]kubernetes.Found
}

// applied is an object with the tool's word on it.
type applied struct {
	kubernetes.Object
	hook, deleted, unchanged bool
}

// track sets the tracker, if the command is one that says what it applies.
func (p *plan) track(options *gate.Options, cluster config.Kubernetes, source *kubernetes.Source) {
	t := &tracker{program: p.Command[0], args: argumentsOf(p.Command), cluster: cluster, source: source, configs: map[string][]kubernetes.Found{}}
	_, t.namespace = kubernetes.Current(p.hints.kubeconfig, p.hints.context)
	t.namespace = cmp.Or(p.hints.namespace, t.namespace)
	switch tool := gate.Tool(p.Command); {
	case tool == "helm" && helmWrites(t.args):
		t.list, options.Tracker = t.helmObjects, t
	case (tool == "kubectl" || tool == "oc") && kubectlWrites(t.args):
		t.list, options.Tracker = t.kubectlObjects, t
	}
}

// ReadsManifests reports whether the command is kubectl, with manifests on its standard input.
func ReadsManifests(command []string) bool {
	tool := gate.Tool(command)
	return (tool == "kubectl" || tool == "oc") && slices.Contains(argumentsOf(command).values("--filename", "-f"), "-")
}

// ask runs the deploy's own program, for a subcommand that only reads.
func (t *tracker) ask(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, t.program, args...)
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("%s %s failed: %s", gate.Tool(cmd.Args), args[0], model.Clip(redact.Text(strings.TrimSpace(string(exit.Stderr))), 200))
	}
	return out, err
}

func (t *tracker) Applied(ctx context.Context, run gate.Run) ([]gate.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, trackTimeout)
	defer cancel()
	listed, err := t.list(ctx, run)
	if err != nil || len(listed) == 0 {
		return nil, err
	}
	names := make([]kubernetes.Object, len(listed))
	for i, a := range listed {
		names[i] = a.Object
	}
	found, err := t.source.LookUp(ctx, names)
	if err != nil {
		return nil, err
	}
	// `kubectl replace --force` lists an object twice, and its last word holds.
	objects := map[string]gate.Object{}
	for i, f := range found {
		objects[f.ID] = t.object(listed[i], f, run.StartedAt)
		if (f.Kind == "ConfigMap" || f.Kind == "Secret") && f.Written.After(run.StartedAt.Add(-gate.ClockSkew)) {
			t.configs[f.Namespace] = append(t.configs[f.Namespace], f)
		}
	}
	if t.release != "" {
		id := t.source.Scope() + "/" + t.namespace + "/helmrelease/" + t.release
		objects[id] = gate.Object{Scope: t.source.Scope(), Item: gate.Item{Resource: &model.Resource{ID: id, Labels: map[string]string{model.LabelNamespace: t.namespace}}}}
	}
	return slices.SortedFunc(maps.Values(objects), func(a, b gate.Object) int { return cmp.Compare(a.Resource.ID, b.Resource.ID) }), nil
}

func (t *tracker) object(a applied, f kubernetes.Found, started time.Time) gate.Object {
	started = started.Truncate(time.Second)
	o := gate.Object{Scope: t.source.Scope(), Hook: a.hook}
	o.Resource = &model.Resource{
		ID: f.ID, Kind: f.Kind, Name: strings.TrimPrefix(f.Namespace+"/"+f.Name, "/"), Labels: map[string]string{model.LabelNamespace: f.Namespace},
	}
	o.Deleted, o.Changed = a.deleted, !a.deleted && !a.unchanged && !f.Written.Before(started)
	o.Created = o.Changed && !f.Created.Before(started)
	o.State, o.Detail = t.describe(a, f)
	return o
}

// describe says how an object stands if the source makes no resource of it.
func (t *tracker) describe(a applied, f kubernetes.Found) (gate.State, string) {
	unread := f.Judged && f.Namespace != "" && len(t.cluster.Namespaces) > 0 && !slices.Contains(t.cluster.Namespaces, f.Namespace)
	switch {
	case a.deleted:
		return gate.Inert, "it was deleted"
	case f.Skipped:
		return gate.NotJudged, "its kind is not read"
	case slices.Contains([]string{"Pod", "ReplicaSet", "ReplicationController"}, f.Kind):
		return gate.NotJudged, "pods are judged only as part of a workload or a Job"
	case f.Scheduled:
		return gate.NotJudged, "a CronJob's run is judged only as part of its CronJob"
	case unread && translate.Optional(f.Kind):
		return gate.NotJudged, "its namespace is not read; add it with --namespace"
	case unread:
		return gate.Unknown, "its namespace is not read; add it with --namespace, or pass over it with --only-named"
	case f.Kind == "Job" && a.hook:
		return gate.Inert, "Helm ran it as a hook, and has removed it"
	case f.Kind == "Job":
		return gate.Unknown, "it was deleted before its end could be seen; give it a longer ttlSecondsAfterFinished"
	case f.Absent:
		return gate.Unknown, "it was applied, and is not there"
	case f.Err != nil:
		return gate.Unknown, f.Err.Error()
	case f.Forbidden && !f.Judged:
		return gate.NotJudged, "the account may not get it"
	case f.Judged && f.Custom:
		return gate.Inert, "it is there, and has no status to judge"
	}
	return gate.Inert, "it is there, and has no health of its own"
}

func (t *tracker) Stale(ctx context.Context) (map[string]string, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	texts := map[string]string{}
	for namespace, configs := range t.configs {
		stale, err := t.source.StalePods(ctx, namespace, configs)
		if err != nil {
			return texts, err
		}
		for id, pods := range stale {
			texts[id] = t.describeStale(namespace, pods)
		}
	}
	return texts, nil
}

func (t *tracker) describeStale(namespace string, pods []kubernetes.StalePod) string {
	text := "running pods have not read it"
	if unread := slices.DeleteFunc(slices.Clone(pods), func(p kubernetes.StalePod) bool { return p.Refreshed }); len(unread) > 0 {
		pods = unread
	} else {
		text = "running pods have not read it, unless they reload its files once the kubelet updates them"
	}
	var workloads []string
	for _, pod := range pods {
		workloads = append(workloads, pod.Workload)
	}
	workloads = slices.Compact(slices.Sorted(slices.Values(workloads)))
	text += fmt.Sprintf(": %s of %s started before it was written", english.Count(len(pods), "pod"), strings.Join(workloads, ", "))
	kinds := gate.WorkloadKinds()
	restartable := slices.DeleteFunc(workloads, func(workload string) bool {
		kind, _, _ := strings.Cut(workload, "/")
		return !slices.Contains(kinds, kind)
	})
	if len(restartable) == 0 {
		return text
	}
	words := []string{"kubectl"}
	if t.cluster.Context != "" {
		words = append(words, "--context", t.cluster.Context)
	}
	return text + "; to restart them: " + model.Command(slices.Concat(words, []string{"-n", namespace, "rollout", "restart"}, restartable)...)
}
