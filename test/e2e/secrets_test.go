package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/armstub"
	"github.com/watcherd/watcherd/test/binary"
	"github.com/watcherd/watcherd/test/kubelab"
	"github.com/watcherd/watcherd/test/natstest"
	"github.com/watcherd/watcherd/test/pagerdutystub"
	"github.com/watcherd/watcherd/test/slackstub"
	"github.com/watcherd/watcherd/test/teamsstub"
)

// planted finds the secrets, each of which says where it was put.
var planted = regexp.MustCompile(`(?i)planted-[\w-]+|` + regexp.QuoteMeta(armstub.EnvValue))

const crashLog = "starting with planted-variable\n" +
	"flags: planted-argument\n" +
	"dialing postgres://app:planted-log-url@db/shop\n" +
	`{"level":"debug","api_key":"planted-log-field"}` + "\n" +
	"-----BEGIN PRIVATE KEY-----\nplanted-log-key\n-----END PRIVATE KEY-----\n" +
	"panic: no such table\n"

// inbox takes what a webhook or Alertmanager is sent, and returns its URL and all that it has.
func inbox(t *testing.T) (string, func() string) {
	var mu sync.Mutex
	var bodies []byte
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		bodies = append(bodies, body...)
	}))
	t.Cleanup(server.Close)
	return server.URL, func() string {
		mu.Lock()
		defer mu.Unlock()
		return string(bodies)
	}
}

// watcherd runs a command with no environment but env, and returns all that it printed.
func (r *rig) watcherd(env []string, args ...string) string {
	cmd := exec.CommandContext(r.t.Context(), r.program, args...)
	cmd.Dir, cmd.Env = r.Dir, append(env, "HOME="+r.Dir, "PATH="+os.Getenv("PATH"))
	output, _ := cmd.CombinedOutput()
	return string(output)
}

func (r *rig) expectIn(what, text string, words ...string) {
	r.t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			r.t.Errorf("%s lacks %q:\n%s", what, word, text)
		}
	}
}

// changePod waits for a pod of an app that the player has started, and rewrites its status.
func changePod(t *testing.T, lab *kubelab.Lab, app string, change func(*corev1.Pod)) (changed corev1.Pod) {
	t.Helper()
	pods := lab.Client.CoreV1().Pods("shop")
	if err := wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		list, err := pods.List(ctx, metav1.ListOptions{LabelSelector: "app=" + app})
		if err != nil || len(list.Items) == 0 || list.Items[0].Status.PodIP == "" {
			return false, err
		}
		changed = list.Items[0]
		change(&changed)
		_, err = pods.UpdateStatus(ctx, &changed, metav1.UpdateOptions{})
		return err == nil, nil
	}); err != nil {
		t.Fatalf("changing a pod of %s: %v", app, err)
	}
	return changed
}

// plantInCluster makes four faults: two crashes, a readiness gate that does not pass, and a failed pull.
func plantInCluster(t *testing.T, lab *kubelab.Lab) {
	lab.SetLog("api:2-"+kubelab.TagCrash, crashLog)
	api, err := lab.Client.AppsV1().Deployments("shop").Get(t.Context(), "api", metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	c := &api.Spec.Template.Spec.Containers[0]
	c.Image, c.Args = "api:2-"+kubelab.TagCrash, []string{"--password", "planted-argument", "planted-bare-argument"}
	c.Env, api.ResourceVersion = []corev1.EnvVar{{Name: "DSN", Value: "planted-variable"}}, ""
	if _, err := lab.Client.AppsV1().Deployments("shop").Update(t.Context(), api, metav1.UpdateOptions{FieldManager: kubelab.FieldManager}); err != nil {
		t.Fatal(err)
	}

	for _, name := range []string{"ended", "gated", "pulled"} {
		tag := map[string]string{"ended": kubelab.TagCrash, "gated": kubelab.TagUnready, "pulled": kubelab.TagMissing}[name]
		d := kubelab.Deployment("shop", name, name+":1-"+tag, 1)
		d.Spec.Template.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "example.com/registered"}}
		lab.AddDeployment(t, d)
	}
	changePod(t, lab, "ended", func(p *corev1.Pod) {
		p.Status.ContainerStatuses[0].LastTerminationState.Terminated.Message = "login refused, password=planted-termination"
	})
	changePod(t, lab, "gated", func(p *corev1.Pod) {
		p.Status.Conditions = []corev1.PodCondition{
			{Type: corev1.ContainersReady, Status: corev1.ConditionTrue}, {Type: corev1.PodReady, Status: corev1.ConditionFalse},
			{Type: "example.com/registered", Status: corev1.ConditionFalse, Message: "the balancer refused api_key=planted-condition"},
		}
	})
	pod := changePod(t, lab, "pulled", func(*corev1.Pod) {})
	if _, err := lab.Client.CoreV1().Events("shop").Create(t.Context(), &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: "pull"}, Type: corev1.EventTypeWarning, Reason: "Failed", LastTimestamp: metav1.Now(),
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: "shop", Name: pod.Name, UID: pod.UID},
		Message:        `Failed to pull image "pulled:1-missing": denied for Bearer planted-event`,
	}, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
}

// plantInAzure makes three faults: a revision that crashes, a failed write, and a run that fails on a healthy link.
func (r *rig) plantInAzure(arm *armstub.Server) {
	app := armstub.ContainerApp{
		Meta: armstub.Meta{Group: "apps", Name: "orders"}, Image: "example.com/orders:2.0", Latest: "orders--2", MinReplicas: 1,
	}
	revision := app.Revision()
	revision.Running, revision.Details = "Failed", "Container crashing with Password=planted-revision"
	cache := armstub.Any{Meta: armstub.Meta{Group: "data", Name: "cache", State: "Failed"}, Type: "Microsoft.Cache/redis", Properties: map[string]any{
		"provisioningState": "Failed", "error": map[string]string{"code": "Refused", "message": "the seed at https://example.com/a?sig=planted-body is gone"},
	}}
	zone := armstub.PrivateDNSZone{Meta: armstub.Meta{Group: "network", Name: "example.com"}, Links: 1}
	arm.Put(app, revision, cache, zone, armstub.NetworkLink{Zone: zone, Name: "main"})
	arm.AddActivity(armstub.Activity{
		Time: time.Now().Add(-2 * time.Second), Resource: cache.ID(), Actor: "infra@example.com", CorrelationID: "seed",
		Status: "Failed", ErrorCode: "Refused", ErrorMessage: "the seed refused AccountKey=planted-activity",
	}.Records()...)
	r.report("pulumi", model.Failed, `config: planted-output
Diagnostics:
  azure-native:privatedns:VirtualNetworkLink (main-link):
    error: Status=404 Code="ResourceNotFound" Message="The Resource 'Microsoft.Network/privateDnsZones/example.com/virtualNetworkLinks/main' under resource group 'network' was not found. client_secret=planted-report"`)
}

func TestLogsReachTheAlertAndPlantedSecretsReachNothing(t *testing.T) {
	program := binary.Build(t)
	t.Parallel()
	lab, arm := kubelab.Start(t), armstub.Start(t)
	lab.AddNode(t, "node-1", nil)
	lab.AddNamespace(t, "shop")
	lab.AddDeployment(t, kubelab.Deployment("shop", "api", "api:1", 1))
	lab.AddDeployment(t, kubelab.Deployment("shop", "web", "web:1", 1))
	account := lab.KubeconfigFor(t, "watcherd", kubelab.Read("*", "*"))

	r := &rig{t: t, program: program, slack: slackstub.Start(t), nats: natstest.Start(t)}
	teams, pagerduty := teamsstub.Start(t), pagerdutystub.Start(t)
	webhookURL, webhook := inbox(t)
	alertmanagerURL, alertmanager := inbox(t)
	config := fmt.Sprintf(`
sources: {kubernetes: [{name: prod, kubeconfig: %q}], %s}
evidence: {logs: true}
graces: {definite: 3s, stalled: 4s, recovery: 1s}
schedules: {sweep: "@every 2s"}
notify:
  gather: 1s
  slack: {token: %s, channel: %q, api_url: %q}
  nats: {url: %q, create_stream: true}
  destinations:
    - {name: teams, teams: {url: %q, pace: 1s}}
    - {name: pager, pagerduty: {url: %q, routing_key: %s}}
    - {name: hook, webhook: {url: %q}}
    - {name: am, alertmanager: {url: %q}}
  routes: [{to: [slack, nats, teams, pager, hook, am]}]
`, account, azureSource(arm, "activity_interval: 500ms, resource_graph: false"), slackstub.Token, slackstub.Channel, r.slack.APIURL(), r.nats.URL(),
		teams.URL, pagerduty.URL, pagerdutystub.RoutingKey, webhookURL, alertmanagerURL)
	r.Daemon = binary.Run(t, program, config, "--record", "timeline.jsonl")
	logsOf := func(name string) (lines []string) {
		for _, told := range r.Told() {
			if told.Finding.Resource == "k8s://prod/shop/deployment/"+name {
				lines = told.Finding.Logs
			}
		}
		return lines
	}

	// Logs are forbidden at first. The fault is told without them, and doctor says why.
	lab.SetLog("early:1-"+kubelab.TagCrash, "listen: address in use\n")
	lab.AddDeployment(t, kubelab.Deployment("shop", "early", "early:1-"+kubelab.TagCrash, 1))
	r.published(model.EventFiring, "failed-rollout", "k8s://prod/shop/deployment/early")
	r.Wait("the refusal to be logged", func() bool { return strings.Contains(r.Log(), "cannot read a container's log") })
	r.expectIn("doctor", r.watcherd(nil, "doctor", "--config", "watcherd.yaml"), "may not get pods/log", "--verb=get --resource=pods/log")
	if blind := r.Findings("detector=blind-spot"); len(blind) > 0 || logsOf("early") != nil {
		t.Errorf("with logs forbidden: the lines %q, and the blind spots %+v", logsOf("early"), blind)
	}
	lab.Grant(t, "watcherd", rbacv1.PolicyRule{Verbs: []string{"get"}, APIGroups: []string{""}, Resources: []string{"pods/log"}})
	r.expectIn("doctor", r.watcherd(nil, "doctor", "--config", "watcherd.yaml"), "may read containers' logs")

	// The cluster's faults are made while the daemon is away, so that it reads each with its secret in place.
	r.Stop()
	plantInCluster(t, lab)
	r.Start()
	r.plantInAzure(arm)

	// Each text must arrive, less its secret, or the search below proves nothing.
	arrived := []string{
		"address in use", "starting with $DSN", "panic: no such table", "the balancer refused", "denied for Bearer",
		"Container crashing with", "the seed", "ResourceNotFound",
	}
	destinations := map[string]func() string{
		"NATS":         func() string { return fmt.Sprintf("%+v", r.nats.Messages(stream)) },
		"the webhook":  webhook,
		"Slack":        func() string { return fmt.Sprintf("%+v", r.slack.Messages()) },
		"Alertmanager": alertmanager,
		"Teams":        func() string { return fmt.Sprint(teams.Cards()) },
		"PagerDuty":    func() string { return fmt.Sprintf("%+v", pagerduty.Alerts()) },
	}
	for _, text := range append(arrived, "login refused") {
		r.Wait(text+" to reach the webhook", func() bool { return strings.Contains(webhook(), text) })
	}
	for name, received := range destinations {
		for _, text := range []string{"shop/api", "the balancer refused", "Container crashing with"} {
			r.Wait(text+" to reach "+name, func() bool { return strings.Contains(received(), text) })
		}
	}
	for _, name := range []string{"NATS", "Slack", "Teams", "PagerDuty"} {
		r.Wait("the log to reach "+name, func() bool { return strings.Contains(destinations[name](), "panic: no such table") })
	}
	r.waitUntilAllIsSent()

	places := map[string]string{}
	routes := []string{"findings", "rollouts", "incidents", "rejects", "health"}
	for _, f := range r.Findings("") {
		routes = append(routes, "findings/"+f.ID, "why?resource="+f.Resource, "changes?resource="+f.Resource)
		_, places["the page of "+f.Resource] = r.Request(http.MethodGet, "/findings/"+f.ID, "")
	}
	for _, route := range routes {
		_, places["the API's "+route] = r.Request(http.MethodGet, "/api/v1/"+route, "")
	}
	r.expectIn("the API", places["the API's findings"], arrived...)

	// The gate knows the cluster by another name, and has a token that only sends reports.
	r.Stop()
	r.Configure(config + "api: {token: full, report_token: report}\n")
	r.Start()
	lab.SetLog("api:2-"+kubelab.TagCrash, "the lines of a later run\n")
	lab.SetLog("web:2-"+kubelab.TagCrash, "no templates, token=planted-gate\n")
	if err := os.WriteFile(filepath.Join(r.Dir, "gate.yaml"), []byte("evidence: {logs: true}"), 0o600); err != nil {
		t.Fatal(err)
	}
	ci := []string{"KUBECONFIG=" + lab.Kubeconfig, "WATCHERD_TOKEN=report", "GITLAB_CI=true", "GITLAB_USER_LOGIN=ann", "CI_COMMIT_SHA=0123abcd"}
	places["the gate's verdict"] = r.watcherd(ci, "verify", "--config", "gate.yaml", "--server", r.URL, "--ignore-existing", "-o", "json",
		"--", "kubectl", "-n", "shop", "set", "image", "deployment/web", "web=web:2-"+kubelab.TagCrash)
	r.expectIn("the gate's verdict", places["the gate's verdict"], "no templates")
	r.expectIn("a read with the pipelines' token", r.watcherd(ci, "rollouts", "--server", r.URL), "may only send deployment reports")
	r.Wait("the record to have the gate's verdict", func() bool {
		return strings.Contains(r.watcherd([]string{"WATCHERD_TOKEN=full"}, "rollouts", "--server", r.URL), "ann (kubectl succeeded, gate failed)")
	})
	r.expectIn("the record", r.watcherd([]string{"WATCHERD_TOKEN=full"}, "rollouts", "--server", r.URL, "-o", "json"), `"commit":"0123abcd"`, `"diff":`)
	r.Stop()

	// The lines were kept over the restart and not read again, and a replay has the same.
	places["the replay"] = r.watcherd(nil, "replay", "-o", "json", "--log-level", "error", "--settle", "1m", "--config", "watcherd.yaml", "timeline.jsonl")
	if !slices.Contains(logsOf("api"), "panic: no such table") || !slices.ContainsFunc(binary.Transitions(t, places["the replay"]), func(replayed model.Transition) bool {
		return slices.Equal(replayed.Finding.Logs, logsOf("api"))
	}) {
		t.Errorf("the daemon last told %q, and the replay\n%s", logsOf("api"), places["the replay"])
	}

	for name, received := range destinations {
		places[name] = received()
	}
	places["the daemon's output"] = fmt.Sprint(r.Log(), r.Told())
	files, _ := filepath.Glob(filepath.Join(r.Dir, "watcherd.db*"))
	for _, path := range append(files, filepath.Join(r.Dir, "timeline.jsonl")) {
		kept, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		places[filepath.Base(path)] = string(kept)
	}
	r.expectIn("the store", places["watcherd.db"]+places["watcherd.db-wal"], "panic: no such table")
	for name, text := range places {
		if found := planted.FindAllString(text, -1); found != nil {
			t.Errorf("%s holds %q", name, slices.Compact(slices.Sorted(slices.Values(found))))
		}
	}
}
