//go:build unix

package gate_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// randomDeploys has several teams deploy at once, each to its own namespace and all under the same names.
// What a bad deploy leaves is the next one's neighbour, or what it must mend. `make test-deploys` runs a hundred.
func randomDeploys(c cluster) {
	const teams = 5
	number := func(name, otherwise string) int {
		n, err := strconv.Atoi(cmp.Or(os.Getenv(name), otherwise))
		if err != nil {
			c.t.Fatal(name, err)
		}
		return n
	}
	deploys, seed := number("DEPLOYS", "10"), number("SEED", "1")
	var running sync.WaitGroup
	for team := range teams {
		random, namespace := rand.New(rand.NewPCG(uint64(seed), uint64(team))), fmt.Sprint("random-", team)
		c.lab.AddNamespace(c.t, namespace)
		running.Go(func() {
			for n := team; n < deploys; n += teams {
				d := newDeploy(random, n)
				c.t.Run(fmt.Sprintf("%d %s %s", n, d.tool, d.sort), func(t *testing.T) {
					d.run(cluster{newShell(t, c.watcherd, "KUBECONFIG="+c.lab.Kubeconfig), c.lab, namespace, c.chart})
				})
			}
		})
	}
	running.Wait()
}

type deploy struct {
	tool, app, sort, manifest string
	// atFault is the name of what must fail. It is empty for a good deploy.
	atFault string
}

func newDeploy(random *rand.Rand, n int) deploy {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	d := deploy{tool: pick("kubectl", "stdin", "kustomize", "helm", "helm"), app: pick("web", "cart")}
	// Helm refuses to take over what kubectl made.
	if d.tool == "helm" {
		d.app = pick("shop", "search")
	}
	app, tag, task := d.app, fmt.Sprint(n), fmt.Sprint(d.app, "-task-", n)
	selector := "app: " + app + ", slot: live"
	pods, front, more := workload(app, tag, ""), service(app, selector, "http"), configMap(app, tag)
	if random.IntN(2) == 0 {
		switch d.sort = pick("plain", "job", "only-job", "only-config", "preview", "widget", "zero"); d.sort {
		case "job":
			more = job(task, "done")
		case "only-job":
			pods, front, more = "", "", job(task, "done")
		case "only-config":
			pods, front = "", ""
		case "preview":
			more = service(app+"-preview", "app: "+app+", slot: preview", "http")
		case "widget":
			more = widget(app, "Ready", "True")
		case "zero":
			pods = strings.Replace(pods, "spec: {", "spec: {replicas: 0, ", 1)
		}
	} else {
		d.atFault = app
		switch d.sort = pick("crash", "missing", "failed-job", "typo", "port", "stalled-widget"); d.sort {
		case "crash", "missing":
			pods = workload(app, tag+"-"+d.sort, "")
		case "failed-job":
			more, d.atFault = job(task, "fail"), task
		case "typo":
			front = service(app, "app: "+app+"s, slot: live", "http")
		case "port":
			front = service(app, selector, "htpp")
		case "stalled-widget":
			more = widget(app, "Stalled", "True")
		}
	}
	if d.sort != "zero" {
		pods = strings.Replace(pods, "spec: {", fmt.Sprintf("spec: {replicas: %d, ", 1+random.IntN(3)), 1)
	}
	d.manifest = documents(pods, front, more)
	return d
}

func (d deploy) run(c cluster) {
	verify := "verify --timeout 2m -- "
	if d.sort == "missing" {
		// The default outlasts a pull's back-off, which no simulated kubelet has.
		verify = "verify --settle 5s --timeout 2m -- "
	}
	var p *process
	switch d.tool {
	case "kubectl":
		p = c.start(verify + c.apply(d.manifest))
	case "stdin":
		p = c.pipe(verify+"kubectl apply -f -", d.manifest)
	case "kustomize":
		p = c.start(verify + c.kustomize(d.manifest))
	case "helm":
		p = c.start(verify + c.release(d.app, d.manifest))
	}
	if d.atFault == "" {
		p.exits(0, "PASSED")
	} else {
		p.exits(1, "exited with status 0\n", "/"+d.atFault+"\n")
	}
}
