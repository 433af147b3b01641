//go:build unix

package gate_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/armstub"
	"github.com/watcherd/watcherd/test/binary"
)

// daemon watches while a test deploys, and records what it sees.
type daemon struct {
	*binary.Daemon
	*shell
}

func (s *shell) watch(sources string) daemon {
	config := "graces: {definite: 3s, recovery: 1s}\n" + sources
	return daemon{binary.Run(s.t, s.watcherd, config, "--record", "seen.jsonl"), s}
}

func (c cluster) watch() daemon {
	return c.shell.watch(fmt.Sprintf("sources: {kubernetes: [{name: lab, kubeconfig: %q, namespaces: [%s], groups: [none.example.com], secrets: true}]}",
		c.lab.Kubeconfig, c.namespace))
}

// records waits until the rollouts of a kind have these outcomes, the oldest first.
func (d daemon) records(kind string, outcomes ...model.Outcome) (records []model.RolloutRecord) {
	d.t.Helper()
	var last string
	d.Wait(fmt.Sprint(kind, " records ", outcomes), func() bool {
		var page model.RolloutPage
		_, body := d.Request(http.MethodGet, "/api/v1/rollouts", "")
		if err := json.Unmarshal([]byte(body), &page); err != nil {
			d.t.Fatal(err)
		}
		records = slices.DeleteFunc(page.Items, func(r model.RolloutRecord) bool { return r.Kind != kind })
		slices.Reverse(records)
		var now string
		for _, r := range records {
			now += fmt.Sprintf("%s > %s %s; ", r.From, r.To, r.Outcome)
		}
		if now != last {
			d.t.Log(kind, now)
		}
		last = now
		return slices.EqualFunc(records, outcomes, func(r model.RolloutRecord, want model.Outcome) bool { return r.Outcome == want })
	})
	return records
}

// alert waits for a root finding that names its change and has the text in its JSON.
func (d daemon) alert(text string) (root model.Finding) {
	d.t.Helper()
	d.Wait("an alert with "+text, func() bool {
		return slices.ContainsFunc(d.Findings("state=firing"), func(f model.Finding) bool {
			data, _ := json.Marshal(f)
			root = f
			return f.CausedBy == "" && f.Change != nil && strings.Contains(string(data), text)
		})
	})
	d.t.Logf("%s\n%s\n%s\n%s", root.Summary, root.Change.Sentence(), root.Change.Diff, root.Undo)
	return root
}

func (d daemon) resolves() {
	d.t.Helper()
	d.Wait("the alert to resolve", func() bool { return len(d.Findings("state=firing")) == 0 })
}

func (d daemon) report(commit string, started time.Time) {
	d.t.Helper()
	status, body := d.Request(http.MethodPost, "/api/v1/deployments", fmt.Sprintf(
		`{"tool": "ci", "outcome": "succeeded", "actor": "ann", "commit": %q, "started_at": %q, "finished_at": %q}`,
		commit, started.Format(time.RFC3339), time.Now().Format(time.RFC3339)))
	if status >= http.StatusMultipleChoices {
		d.t.Fatal(body)
	}
}

// replaysAndKeepsNo checks that the recording gives the alert again, and that no file has the secret.
func (d daemon) replaysAndKeepsNo(secret string, alert model.Finding) {
	d.t.Helper()
	d.Stop()
	p := d.start("replay -o json --config", filepath.Join(d.Dir, "watcherd.yaml"), filepath.Join(d.Dir, "seen.jsonl"))
	_ = p.cmd.Wait() // the transitions tell more than the status
	// A recording does not name the kubeconfig's context.
	undo := strings.NewReplacer(" --context lab", "", " --kube-context lab", "").Replace(alert.Undo)
	if !slices.ContainsFunc(binary.Transitions(d.t, p.stdout.String()), func(told model.Transition) bool {
		f := told.Finding
		return f.Undo == undo && f.Change != nil && f.Change.Diff.Equal(alert.Change.Diff) && f.Change.Commit == alert.Change.Commit
	}) {
		d.t.Errorf("the replay lacks the alert:\n%s", p.output())
	}
	files, _ := filepath.Glob(filepath.Join(d.Dir, "*"))
	for _, file := range files {
		if data, _ := os.ReadFile(file); strings.Contains(string(data), secret) {
			d.t.Errorf("%s holds a secret", filepath.Base(file))
		}
	}
}

func (s *shell) equal(what, got, want string) {
	s.t.Helper()
	if got != want {
		s.t.Errorf("%s is %q, want %q", what, got, want)
	}
}

// threeRecords checks a good rollout of api:1.1, the bad one of the alert, and the way back.
func (d daemon) threeRecords(kind string, alert model.Finding) {
	d.t.Helper()
	records := d.records(kind, model.OutcomeWorked, model.OutcomeFailed, model.OutcomeWorked)
	good, bad, back := records[0], records[1], records[2]
	d.equal("the versions", fmt.Sprintln(good.From, good.To, bad.From, bad.To, back.From, back.To), "api:1.0 api:1.1 api:1.1 api:1.2-crash api:1.2-crash api:1.1\n")
	d.equal("the good diff", good.Change.Diff.String(), imageChange("1.0", "1.1"))
	d.equal("the bad diff", bad.Change.Diff.String(), alert.Change.Diff.String())
	d.equal("the bad commit", bad.Change.Commit, alert.Change.Commit)
	d.equal("the incidents", good.Incident+","+bad.Incident+","+back.Incident, ","+alert.Incident+",")
}

func imageChange(from, to string) string {
	return "containers[api].image: registry.example.com/api:" + from + " → registry.example.com/api:" + to
}

// nextSecond waits out the precision of Kubernetes' times, which only a test's deploys are quick enough to need.
func (d daemon) nextSecond() {
	second := time.Now().Unix()
	d.Wait("the next second", func() bool { return time.Now().Unix() > second })
}

func undoWithHelm(c cluster) {
	c.must(c.helm("--wait"))
	d := c.watch()
	c.must(c.helm("--set tag=1.1,commit=1111111"))
	d.records(model.KindHelmRelease, model.OutcomeWorked)
	d.nextSecond()
	c.must(c.helm("--set tag=1.2-crash,commit=2222222,password=hunter2"))
	alert := d.alert("CrashLoopBackOff")
	c.equal("the diff", alert.Change.Diff.String(), imageChange("1.1", "1.2-crash")+"\ncontainers[api].env[PASSWORD] changed")
	c.equal("the commit", alert.Change.CommitURL(), "https://git.example.com/api/commit/2222222")
	c.equal("undo", alert.Undo, "helm --kube-context lab -n undo-helm rollback api 2")
	d.records(model.KindHelmRelease, model.OutcomeWorked, model.OutcomeFailed)

	c.must("sh -c", alert.Undo)
	d.resolves()
	d.threeRecords("Deployment", alert)
	releases := d.records(model.KindHelmRelease, model.OutcomeWorked, model.OutcomeFailed, model.OutcomeWorked)
	c.equal("the release's diff", releases[1].Change.Diff.String(), alert.Change.Diff.String())
	d.replaysAndKeepsNo("hunter2", alert)
}

func (c cluster) workload(kind, tag, container string) string {
	return c.apply(fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: api}, spec: {selector: {matchLabels: {app: api}},
  template: {metadata: {labels: {app: api}}, spec: {containers: [{name: api, image: "registry.example.com/api:%s", %s}]}}}}`, kind, tag, container))
}

func undoWithKubectl(kind string) func(cluster) {
	return func(c cluster) {
		c.must("kubectl annotate namespace " + c.namespace + " watcherd.io/runbook=https://wiki.example.com/view?page=7")
		c.must(c.workload(kind, "1.0", "args: [old]"))
		c.must("kubectl -n " + c.namespace + " rollout status --timeout=90s " + kind + "/api")
		d := c.watch()
		d.nextSecond()
		c.must(c.workload(kind, "1.1", "args: [old]"))
		d.records(kind, model.OutcomeWorked)
		d.nextSecond()
		started := time.Now()
		c.must(c.workload(kind, "1.2-crash", "args: [hunter2]"))
		d.report("2222222", started)
		alert := d.alert("2222222")
		c.equal("the diff", alert.Change.Diff.String(), imageChange("1.1", "1.2-crash")+"\ncontainers[api].args changed")
		c.equal("the runbook", alert.Runbook, "https://wiki.example.com/view?page=7")
		contains(c.t, alert.Undo, "rollout undo "+strings.ToLower(kind)+"/api")

		c.must("sh -c", alert.Undo)
		d.resolves()
		d.threeRecords(kind, alert)
		d.replaysAndKeepsNo("hunter2", alert)
	}
}

func editedConfig(c cluster) {
	const kubectl = "kubectl -n edited "
	c.must(kubectl + "create configmap settings --from-literal=mode=a")
	c.must(kubectl + "create secret generic keys --from-literal=key=a")
	c.must(c.workload("Deployment", "1.0", "envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: keys}}]"))
	c.must(kubectl + "rollout status --timeout=90s deployment/api")
	deployed := time.Now()
	d := c.watch()
	d.Wait("a write to be no part of the deploy", func() bool { return time.Since(deployed) > 11*time.Second })
	pod := strings.TrimSpace(c.spawn("kubectl", "-n", "edited", "get", "pods", "-o", "name").exits(0).stdout.String())
	status := func(ready, container string) {
		c.must(kubectl+"patch --subresource=status --type=merge "+pod+" -p", fmt.Sprintf(
			`{"status": {"conditions": [{"type": "Ready", "status": %q}], "containerStatuses": [{"name": "api", "restartCount": 3, %s}]}}`, ready, container))
	}
	for _, edit := range [][2]string{{"ConfigMap settings", "data"}, {"Secret keys", "stringData"}} {
		d.nextSecond()
		c.must(kubectl+"patch "+edit[0]+" -p", fmt.Sprintf(`{%q: {"key": "hunter2"}}`, edit[1]))
		status("False", `"ready": false, "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": {"exitCode": 1}}`)
		alert := d.alert(edit[0])
		c.equal("the change", alert.Change.Who()+alert.Undo, "kubectl patch (update of "+edit[0]+")")
		if edit[1] == "stringData" {
			d.replaysAndKeepsNo("hunter2", alert)
			return
		}
		status("True", `"ready": true, "state": {"running": {}}`)
		d.resolves()
	}
}

func undoOfARevision(s subscription) {
	const pipeline = "0B1F5C2E-7D43-4A86-9C10-3E8A6F2D4B57"
	d := s.watch(azureConfig(s.arm) + "    unsettled_interval: 1s\n    activity_interval: 1s\n    callers: {" + strings.ToLower(pipeline) + ": release pipeline}\nschedules: {sweep: \"@every 1s\"}\n")
	serving := s.app.Revision()
	release := func(name, image, running string) {
		app := s.app
		app.Image, app.Latest, app.LatestReady, app.ModifiedAt, app.ModifiedBy = image, name, serving.Name, time.Now(), pipeline
		revision := app.Revision()
		if revision.Running = running; running == "Running" {
			app.LatestReady, serving.Running = name, "Stopped"
			s.arm.Put(app, revision, serving)
			serving = revision
		} else {
			s.arm.Put(app, revision)
		}
		s.arm.AddActivity(armstub.Activity{Resource: app.ID(), Actor: pipeline, CorrelationID: name}.Records()...)
	}
	release("api--2", "registry.example.com/api:1.1", "Running")
	d.records("Container App", model.OutcomeWorked)
	d.nextSecond()
	started := time.Now()
	release("api--3", "registry.example.com/api:1.2-crash", "Failed")
	d.report("2222222", started)
	alert := d.alert("2222222")
	s.equal("the diff", alert.Change.Diff.String(), imageChange("1.1", "1.2-crash"))
	s.equal("the actor", alert.Change.Actor, "release pipeline")

	// The stand-in for az only notes its arguments. The test then does what Azure does with them.
	s.must("sh -c", `az() { echo "$@" > az.txt; }; `+alert.Undo)
	s.equal("az's arguments", s.read("az.txt"), "containerapp revision copy --subscription "+armstub.Subscription+" -g shop -n api --from-revision "+serving.Name+"\n")
	release("api--4", serving.Image, "Running")
	d.resolves()
	d.threeRecords("Container App", alert)
	d.replaysAndKeepsNo(armstub.EnvValue, alert)
}
