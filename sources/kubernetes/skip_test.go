package kubernetes_test

import (
	"slices"
	"strings"

	"github.com/watcherd/watcherd/sources/kubernetes"
	"github.com/watcherd/watcherd/test/kubelab"
)

func leavesOutSkippedKinds(c cluster) {
	c.lab.AddDeployment(c.t, kubelab.Deployment(c.namespace, "api", "api:1", 1))
	c.addService("api")
	w := watch(c.t, kubernetes.Options{Kubeconfig: c.lab.Kubeconfig, Namespaces: []string{c.namespace}, Skip: []string{"nodes", "services"}})
	h := w.until("the rest go on", c.rollout("api", complete))
	if has(c.id("service/api"))(h) || len(h.unlisted) > 0 || strings.Contains(h.log, "WARN") {
		c.t.Errorf("unlisted %v, resources %v, log:\n%s", h.unlisted, h.resources, h.log)
	}
	if nodes := h.resources["k8s://lab"].Nodes; nodes != nil {
		c.t.Errorf("nodes that were never listed are counted: %+v", nodes)
	}
	if unlisted, _ := replayAccess(c.t, h.lines); !slices.Contains(unlisted, "Service") {
		c.t.Errorf("a replay takes skipped kinds to be empty: it has %v unlisted", unlisted)
	}
}
