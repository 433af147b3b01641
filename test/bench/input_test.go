package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/watcherd/watcherd/model"
)

// input is a file for check or replay. Its objects have only the fields that
// watcherd reads, so that decoding them does not hide how the rest grows.
type input struct {
	bytes.Buffer
	command string
	// second is the time of the next line.
	second int
}

func (in *input) now() time.Time {
	return longAgo().Add(24*time.Hour + time.Duration(in.second)*time.Second)
}

func (in *input) timestamp() string { return in.now().Format(time.RFC3339) }

func (in *input) line(source, scope, object string) {
	if in.command == "check" {
		fmt.Fprintln(in, object)
		return
	}
	if err := json.NewEncoder(in).Encode(model.Line{Time: in.now(), Source: source, Scope: scope, Object: []byte(object)}); err != nil {
		panic(err)
	}
}

func (in *input) object(kind, name, metadata, body string) {
	if kind != "Node" {
		metadata += `"namespace":"shop",`
	}
	in.line("kubernetes", "prod", fmt.Sprintf(`{"apiVersion":%q,"kind":%q,"metadata":{%s"name":%q,"creationTimestamp":%q},%s}`,
		apiVersionOf(kind), kind, metadata, name, longAgo().Format(time.RFC3339), body))
}

func apiVersionOf(kind string) string {
	switch kind {
	case "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet":
		return "apps/v1"
	case "EndpointSlice":
		return "discovery.k8s.io/v1"
	}
	return "v1"
}

func (in *input) readyCondition(ready bool) string {
	status := "False"
	if ready {
		status = "True"
	}
	return fmt.Sprintf(`"conditions":[{"type":"Ready","status":%q,"lastTransitionTime":%q}]`, status, in.timestamp())
}

func (in *input) node(i int, ready bool) {
	in.object("Node", nodeName(i), "", `"status":{`+in.readyCondition(ready)+`}`)
}

// workload is a Deployment, StatefulSet or DaemonSet whose rollout has finished.
type workload struct {
	kind, name, image string
	replicas          int
	// spread puts each pod on the node of its number, and not on the first.
	spread bool
}

func deployment(i, replicas int) workload {
	return workload{kind: "Deployment", name: app(i).name(), image: app(i).name(), replicas: replicas}
}

// teamLabels are those of a workload's pods. All have one team.
func teamLabels(name string) string { return fmt.Sprintf(`"app":%q,"team":"retail"`, name) }

func controlledBy(kind, name string) string {
	return fmt.Sprintf(`"ownerReferences":[{"kind":%q,"name":%q,"controller":true}],`, kind, name)
}

func (w workload) containers() string {
	return fmt.Sprintf(`"containers":[{"name":"main","image":"registry.example.com/%s:1"}]`, w.image)
}

func (w workload) podName(i int) string {
	if w.kind == "Deployment" {
		return fmt.Sprintf("%s-%s-%d", w.name, templateHash, i)
	}
	return fmt.Sprint(w.name, "-", i)
}

func (in *input) workload(w workload, health podHealth) {
	body := fmt.Sprintf(`"spec":{"replicas":%d,"template":{"metadata":{"labels":{%s}},"spec":{%s}}},`+
		`"status":{"desiredNumberScheduled":%[1]d,"conditions":[{"type":"Progressing","status":"True","reason":"NewReplicaSetAvailable"}]}`,
		w.replicas, teamLabels(w.name), w.containers())
	in.object(w.kind, w.name, "", body)
	if w.kind == "Deployment" {
		in.object("ReplicaSet", w.name+"-"+templateHash, controlledBy(w.kind, w.name), body)
	}
	for i := range w.replicas {
		in.pod(w, i, health)
	}
}

func (in *input) pod(w workload, i int, health podHealth) {
	owner, labels, host := controlledBy(w.kind, w.name), teamLabels(w.name), 0
	switch w.kind {
	case "Deployment":
		owner = controlledBy("ReplicaSet", w.name+"-"+templateHash)
	case "StatefulSet":
		labels += fmt.Sprintf(`,"statefulset.kubernetes.io/pod-name":%q`, w.podName(i))
	}
	if w.spread {
		host = i
	}
	state := fmt.Sprintf(`"state":{"running":{"startedAt":%q}}`, longAgo().Format(time.RFC3339))
	if health == crashing {
		state = `"restartCount":5,"state":{"waiting":{"reason":"CrashLoopBackOff"}},"lastState":{"terminated":{"exitCode":1}}`
	}
	in.object("Pod", w.podName(i), owner+`"labels":{`+labels+`},`, fmt.Sprintf(
		`"spec":{"nodeName":%q,%s},"status":{"phase":"Running",%s,"containerStatuses":[{"name":"main","ready":%t,%s}]}`,
		nodeName(host), w.containers(), in.readyCondition(health == serving), health == serving, state))
}

func (in *input) service(name string) {
	in.object("Service", name, "", `"spec":{"ports":[{"port":80}],"selector":{`+teamLabels(name)+`}}`)
}

// slice writes a Service's EndpointSlice of that number, with that many endpoints.
func (in *input) slice(service string, number, ready, unready int) {
	endpoints := bytes.Repeat([]byte(`{"conditions":{"ready":true}},`), ready)
	endpoints = append(endpoints, bytes.Repeat([]byte(`{"conditions":{"ready":false}},`), unready)...)
	in.object("EndpointSlice", fmt.Sprint(service, "-", number), fmt.Sprintf(`"labels":{"kubernetes.io/service-name":%q},`, service),
		fmt.Sprintf(`"addressType":"IPv4","endpoints":[%s]`, bytes.TrimSuffix(endpoints, []byte(","))))
}

// app writes a Deployment of one pod, with its Service.
func (in *input) app(w workload, health podHealth) {
	in.workload(w, health)
	in.service(w.name)
	in.sliceOfOne(w, 0, health)
}

func (in *input) sliceOfOne(w workload, number int, health podHealth) {
	if health == serving {
		in.slice(w.name, number, 1, 0)
	} else {
		in.slice(w.name, number, 0, 1)
	}
}

// leftovers writes Services that select nothing, yet share a label with every workload.
func (in *input) leftovers(count int) {
	for i := range count {
		in.service(fmt.Sprint("retired-", i))
		in.slice(fmt.Sprint("retired-", i), 0, 0, 0)
	}
}

func (in *input) failedProbe(number int, pod string) {
	in.object("Event", fmt.Sprint("event-", number), "", fmt.Sprintf(
		`"type":"Warning","reason":"Unhealthy","message":"Readiness probe failed","lastTimestamp":%q,"involvedObject":{"kind":"Pod","name":%q}`,
		in.timestamp(), pod))
}

// report writes a pipeline's report of a deployment that worked.
func (in *input) report(i int) {
	in.line("pipeline", "", fmt.Sprintf(
		`{"tool":"helm","outcome":"succeeded","started_at":%q,"finished_at":%q,"url":"https://ci.example.com/%d","resources":["k8s://prod/shop/deployment/other-%[3]d"]}`,
		in.now().Add(-time.Minute).Format(time.RFC3339), in.timestamp(), i))
}
