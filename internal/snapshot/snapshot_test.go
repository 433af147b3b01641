package snapshot_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/internal/input"
	"github.com/watcherd/watcherd/internal/providers"
	"github.com/watcherd/watcherd/internal/snapshot"
)

func judge(options snapshot.Options, texts ...string) (snapshot.Verdict, error) {
	var s snapshot.Snapshot
	for _, text := range texts {
		file, err := input.New("saved", strings.NewReader(text), input.Options{Limit: snapshot.MaxSize, Note: func(input.Note) {}})
		if err == nil {
			err = s.Read(file)
		}
		if err != nil {
			return snapshot.Verdict{}, err
		}
	}
	c := config.Default()
	options.Engine, options.Translator, options.Now = c.Engine(), providers.Translators(c), time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	return s.Judge(options)
}

// brief gives each finding as "state detector name", with "<" before a symptom, and then each gap's command.
func brief(v snapshot.Verdict, err error) string {
	if err != nil {
		return err.Error()
	}
	var lines []string
	for _, f := range v.Findings {
		line := fmt.Sprint(f.State, " ", f.Detector, " ", f.Resource[strings.LastIndex(f.Resource, "/")+1:])
		if f.CausedBy != "" {
			line = "<" + line
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	for _, gap := range v.Gaps {
		lines = append(lines, "gap: "+gap.Save)
	}
	return strings.Join(lines, "; ")
}

// The objects here are synthetic.
const (
	group      = "/subscriptions/s/resourceGroups/g/providers/"
	endpointID = group + "Microsoft.Network/privateEndpoints/db"
	rejected   = `{"id":"` + endpointID + `","systemData":{"lastModifiedBy":"deployer@example.com","lastModifiedAt":"2026-03-02T10:00:00Z"},` +
		`"properties":{"privateLinkServiceConnections":[{"properties":{"privateLinkServiceConnectionState":{"status":"Rejected"}}}]}}`
	rejectedYAML = "id: " + endpointID + `
privateLinkServiceConnections:
- privateLinkServiceConnectionState: {status: Rejected}
systemData:
  lastModifiedAt: 2026-03-02 10:00:00+00:00
  lastModifiedBy: deployer@example.com
`
	unwatched = `{"id":"` + group + `Microsoft.Storage/storageAccounts/files","kind":"StorageV2"}`
)

func shapes() map[string]string {
	lifted := `{"id":"` + endpointID + `","properties":null,"tags":null,"systemData":{"lastModifiedBy":"deployer@example.com","lastModifiedAt":"2026-03-02T10:00:00Z"},` +
		`"privateLinkServiceConnections":[{"name":"c","privateLinkServiceConnectionState":{"status":"Rejected"}}]}`
	return map[string]string{
		"object":         rejected,
		"array":          "[" + unwatched + ",\n " + rejected + "]",
		"page":           `{"value":[` + rejected + `],"nextLink":null}`,
		"resource graph": `{"count":1,"data":[` + rejected + `]}`,
		"lines":          unwatched + "\n" + rejected + "\n[]",
		"older first":    strings.Replace(rejected, "Rejected", "Approved", 1) + rejected,
		"az":             "WARNING: preview\n" + lifted,
		"python":         strings.NewReplacer("privateLinkService", "private_link_service_", "T10:00:00Z", " 11:00:00+0100").Replace(lifted),
		"powershell":     strings.NewReplacer(`"id"`, `"Id"`, "2026-03-02T10:00:00Z", `\/Date(1772445600000)\/`).Replace(lifted),
		"yaml":           rejectedYAML,
		"documents":      "---\n# nothing\n---\n" + unwatched + "\n---\n" + rejectedYAML + "---\n",
		"appended":       "id: " + group + "a.b/c/d\nname: d\n" + rejectedYAML,
		"pasted":         "me@host:~$ az resource show\n" + rejected + "\nme@host:~$ az resource show\n" + unwatched + "me@host:~$ ",
		"pasted yaml":    "PS C:\\> az resource show -o yaml\n" + rejectedYAML + "PS C:\\> ",
		"anchors":        "base: &base {status: Rejected, n: .nan}\n" + strings.Replace(rejectedYAML, "{status: Rejected}", "{<<: *base, n: 1}", 1),
	}
}

func TestEveryShapeGivesTheSameFinding(t *testing.T) {
	for name, text := range shapes() {
		v, err := judge(snapshot.Options{}, text)
		if got := brief(v, err); got != "firing stuck-endpoint db" {
			t.Errorf("%s: %s", name, got)
		} else if change := v.Findings[0].Change; change == nil || change.Time.Format(time.RFC3339) != "2026-03-02T10:00:00Z" {
			t.Errorf("%s: the change is %+v", name, change)
		}
	}
}

func TestWhatCannotBeReadIsNamedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"WARNING: only this\n":                     "saved: it holds no data",
		rejected + "\n{\"id\":\n1,}":               "saved:3: invalid JSON: invalid character '}'",
		"[\n" + rejected + ",\n":                   "saved:2: invalid JSON: the file ends in the middle",
		"[" + rejected + ",\n\n {\"name\":\"a\"}]": "saved:3: this is not an object of",
		`{"id":tru`: "saved:1: invalid JSON: the file ends in the middle",
		`{"type":"ERROR","object":{"kind":"Status","message":"too old"}}`: "saved:1: this is an error, not an object: too old",
		"NAME READY\napi 1/1":                                        "saved:1: this is not an object of",
		"kind: List\nitems:\n- metadata: {name: a}":                  `saved:3: this looks like a Kubernetes object, but it has no "kind"`,
		"kind: Pod\nmetadata: {}\nmetadata: {}":                      `saved:3: the key "metadata" is given twice`,
		"kind: Pod\nmetadata:\n\tname: a":                            "saved:3: invalid YAML",
		`{"error":{"code":"A","message":"no role"}}`:                 "saved:1: this is an error, not an object: no role",
		"apiVersion: v1\nitems: []\nkind: List\n" + rejectedYAML:     "saved:1: the output of several commands runs together",
		"nodegroup: {status: DEGRADED}\nVpcEndpoints: []":            "saved:1: the output of several commands runs together",
		"apiVersion: v1\nitems:\n- kind: Pod\n  metadata: {name: a}": `saved:1: this list lacks the "kind"`,
		`{"records":[]}`:              "saved:1: this is an activity log",
		`{"time":"t","source":"aws"}`: "saved:1: this is a timeline",
		"kind: List\nitems:\n- kind: Pod\n  metadata: {name: a}\n- kind: Deployment\n  metadata: {name: b}\n  spec: {replicas: two}": "saved:5: in the object that begins here, spec.replicas cannot be this string",
		strings.Replace(rejected, "2026-03-02T", "3/2/2026 ", 1):                                                                     `saved:1: its lastModifiedAt, "3/2/2026 10:00:00Z", is not a time`,
	} {
		if got := brief(judge(snapshot.Options{}, text)); !strings.HasPrefix(got, want) {
			t.Errorf("%q: %s, want %s", text, got, want)
		}
	}
}

func TestVerdicts(t *testing.T) {
	const (
		appID = group + "Microsoft.App/containerApps/api"
		app   = `{"id":"` + appID + `","properties":{"latestRevisionName":"api--2","latestReadyRevisionName":"api--1"}}`
		old   = `{"id":"` + appID + `/revisions/api--1","properties":{"runningState":"Running","replicas":1.0}}`
		dead  = `{"id":"` + appID + `/revisions/api--2","properties":{"runningState":"Failed"}}`

		profile = group + "Microsoft.Cdn/profiles/door"
		origins = `{"id":"` + profile + `/originGroups/web","sessionAffinityState":"Disabled"}`
		route   = `{"id":"` + profile + `/afdEndpoints/e/routes/r","originGroup":{"id":"` + profile + `/originGroups/web"}}`

		nodeGroup = `{"nodegroupArn":"arn:aws:eks:eu-west-1:1:nodegroup/prod/main/id","nodegroupName":"main","clusterName":"prod","status":"CREATE_FAILED","scalingConfig":{"desiredSize":2}}`
		homeless  = `{"apiVersion":"v1","kind":"PodList","items":[{"metadata":{"name":"p","namespace":"n"},"status":{"conditions":[{"type":"PodScheduled","message":"no nodes available to schedule pods"}]}}]}`
		webhook   = `{"kind":"ValidatingWebhookConfiguration","metadata":{"name":"w"},"webhooks":[{"name":"w","rules":[{}],"clientConfig":{"service":{"namespace":"n","name":"policy"}}}]}`
		database  = `{"kind":"StatefulSet","metadata":{"name":"db","namespace":"n"},"spec":{"replicas":2},"status":{"replicas":2}}`
		agent     = `{"kind":"DaemonSet","metadata":{"name":"agent","namespace":"n"},"status":{"desiredNumberScheduled":1,"currentNumberScheduled":1}}`
		canary    = `{"kind":"Rollout","metadata":{"name":"web","namespace":"n"},"status":{"replicas":1}}`
		canarySet = `{"kind":"ReplicaSet","metadata":{"name":"web-1","namespace":"n","ownerReferences":[{"kind":"Rollout","name":"web"}]},"status":{"replicas":1}}`
		release   = `{"kind":"Secret","metadata":{"name":"s","namespace":"n","labels":{"owner":"helm","name":"shop","version":"1","status":"failed"}}}`
		service   = `{"kind":"Service","metadata":{"name":"api","namespace":"n","uid":"u"},"spec":{"type":"LoadBalancer","selector":{"app":"api"}},"status":{"loadBalancer":{"ingress":[{}]}}}`
		ownedPod  = `{"kind":"Pod","metadata":{"name":"p","namespace":"n","labels":{"app":"api"},"ownerReferences":[{"kind":"OWNER","name":"o"}]},"spec":{"nodeName":"o"},"status":{}}`
		revisions = "gap: az containerapp revision list --all --subscription s -g g -n api -o json"
	)
	for _, test := range []struct {
		name, text string
		complete   bool
		want       string
	}{
		{name: "whole app", text: app + old + dead, want: "firing silent-rollback api"},
		{name: "app alone", text: app, want: revisions},
		{name: "app without its latest revision", text: app + old, want: revisions},
		{name: "app without the revision that has its traffic", want: revisions, text: strings.Replace(dead, "Failed", "Running", 1) +
			strings.Replace(app, `"}}`, `","configuration":{"activeRevisionsMode":"Multiple","ingress":{"traffic":[{"revisionName":"api--1","weight":100}]}}}}`, 1)},
		{name: "a time to the microsecond", text: `{"kind":"Event","metadata":{"name":"e"},"eventTime":"2026-03-02T10:00:00.120000Z"}`},
		{name: "a time with a space", text: `{"kind":"Pod","metadata":{"name":"p","managedFields":[{"time":"2026-03-02 10:00:00+0000"}]}}`},
		{name: "revisions alone", text: old + dead, want: "gap: az containerapp show --ids " + appID + " -o json"},
		{name: "a name only", text: `{"id":"` + appID + `","properties":null,"provisioningState":"Succeeded"}`, want: "gap: az resource show --ids ID -o json"},
		{name: "origin group without origins", text: origins + route, want: "gap: az afd origin list --subscription s -g g --profile-name door --origin-group-name web -o json"},
		{name: "origin group that has none", text: origins + route, complete: true, want: "pending empty-backend-pool web"},
		{name: "AKS pool without its cluster", want: "gap: az aks list --subscription s -o json",
			text: `{"id":"/subscriptions/s/resourceGroups/MC_g/providers/Microsoft.Network/loadBalancers/kubernetes/backendAddressPools/kubernetes","loadBalancingRules":[{"id":"r"}]}`},
		{name: "node group", text: `{"nodegroup":` + nodeGroup + `}`, want: "firing missing-nodes id"},
		{name: "node group as the root", text: nodeGroup + homeless, want: "<pending missing-nodes prod; firing missing-nodes id"},
		{name: "pods that found no node", text: homeless, want: "pending missing-nodes cluster"},
		{name: "pods without the Nodes", text: strings.Replace(homeless, "no nodes available", "0/3 nodes", 1)},
		{name: "Atlas behind AWS", want: "<pending stuck-endpoint vpce-1; firing stuck-endpoint vpce-1",
			text: `{"VpcEndpoints":[{"VpcEndpointId":"vpce-1","State":"rejected"}]}{"results":[{"interfaceEndpointId":"vpce-1","connectionStatus":"PENDING"}]}`},
		{name: "webhook without its Service", text: webhook, want: "gap: kubectl get all,endpointslices -n n -o json"},
		{name: "webhook that has none", text: webhook, complete: true, want: "firing empty-backend-pool policy"},
		{name: "StatefulSet without its pods", text: database, want: "gap: kubectl get pods -n n -o json"},
		{name: "StatefulSet that has none", text: database, complete: true, want: "pending failed-rollout db"},
		{name: "DaemonSet without its pods", text: agent, want: "gap: kubectl get pods -n n -o json"},
		{name: "Rollout without its ReplicaSets", text: canary, want: "gap: kubectl get replicasets,pods -n n -o json"},
		{name: "Rollout without its pods", text: canary + canarySet, want: "gap: kubectl get pods -n n -o json"},
		{name: "failed release without its workloads", text: release, want: "gap: kubectl get all -n n -o json"},
		{name: "failed release that has none", text: release, complete: true, want: "firing failed-rollout shop"},
		{name: "pod without its workload", text: service + strings.Replace(ownedPod, "OWNER", "StatefulSet", 1), want: "gap: kubectl get all,endpointslices -n n -o json"},
		{name: "static pod", text: service + strings.Replace(ownedPod, "OWNER", "Node", 1), want: "pending empty-backend-pool api"},
		{name: "a name, and the whole too", text: app + old + dead + `{"id":"` + appID + `"}`, want: "firing silent-rollback api"},
		{name: "an id with no subscription", text: `{"id":"/subscriptions/"}`},
		{name: "manifest", text: "kind: Deployment\nmetadata: {name: api}\n", want: "gap: kubectl get all,endpointslices,ingresses -n NAMESPACE -o json"},
	} {
		if got := brief(judge(snapshot.Options{Complete: test.complete}, test.text)); got != test.want {
			t.Errorf("%s: %s, want %s", test.name, got, test.want)
		}
	}
}

func TestALargeFileOfTheWrongKindIsRefusedByItsStart(t *testing.T) {
	file, err := input.New("saved", strings.NewReader(strings.Repeat(`{"records":[]}`+"\n", 200_000)), input.Options{Limit: snapshot.MaxSize})
	if err != nil {
		t.Fatal(err)
	}
	err = new(snapshot.Snapshot).Read(file)
	if unread, _ := io.Copy(io.Discard, file); !strings.HasPrefix(fmt.Sprint(err), "saved:1: this is an activity log") || unread == 0 {
		t.Errorf("%v, with %d bytes unread", err, unread)
	}
}

func TestThePreviewOfALargeFileMayEndAnywhere(t *testing.T) {
	const values = `"é\u00e9", true, null, -1.5e3, {"a": []}`
	for cut := 0; cut < len(values); cut += 6 {
		start := `{"id":"/subscriptions/s/a","a":["`
		text := start + strings.Repeat("x", 1<<20-len(start)-len(`",`)-cut) + `",` + values + "]}\n" + rejected
		file, err := input.New("saved", strings.NewReader(text), input.Options{})
		if err == nil {
			err = new(snapshot.Snapshot).Read(file)
		}
		if err != nil {
			t.Errorf("after %q: %v", values[:cut], err)
		}
	}
}

func TestWatchEventsLeaveWhatWasLastThere(t *testing.T) {
	event := func(what, name string) string {
		return `{"type":"` + what + `","object":{"kind":"ValidatingWebhookConfiguration","metadata":{"name":"` + name + `"},` +
			`"webhooks":[{"name":"w","rules":[{}],"clientConfig":{"service":{"namespace":"n","name":"` + name + `"}}}]}}` + "\n"
	}
	const bookmark = `{"type":"BOOKMARK","object":{"kind":"Pod","metadata":{"resourceVersion":"7"}}}`
	for want, files := range map[string][]string{
		"a": {event("ADDED", "a") + event("ADDED", "b") + event("MODIFIED", "b") + event("DELETED", "b") + bookmark},
		"b": {event("ADDED", "a") + event("MODIFIED", "b"), event("DELETED", "a")},
		"c": {event("ADDED", "c") + event("DELETED", "c") + event("ADDED", "c")},
	} {
		if got := brief(judge(snapshot.Options{Complete: true}, files...)); got != "firing empty-backend-pool "+want {
			t.Errorf("got %s, want only %s", got, want)
		}
	}
}

func FuzzSnapshot(f *testing.F) {
	for _, text := range shapes() {
		f.Add(text)
	}
	f.Add("kind: List\nitems:\n- {kind: Service, metadata: {name: a, uid: u}, spec: {selector: {a: b}}}\n- {kind: Deployment, metadata: {name: a}, status: {replicas: 1}}\n" +
		"- {kind: Pod, metadata: {name: a, labels: {a: b}, ownerReferences: [{kind: ReplicaSet, name: a}]}}\n- {kind: Node, metadata: {name: a}}")
	f.Add(`{"nodegroup":{"nodegroupArn":"a","status":"DEGRADED"}}{"VpcEndpoint":{"VpcEndpointId":"v"}}{"cloudProvider":"AZURE"}`)
	f.Fuzz(func(t *testing.T, text string) {
		v, err := judge(snapshot.Options{}, text)
		if err != nil && !strings.HasPrefix(err.Error(), "saved:") {
			t.Errorf("the error does not name the file: %v", err)
		}
		if len(v.Findings) > 0 && v.Judged == 0 {
			t.Error("findings, with nothing judged")
		}
	})
}
