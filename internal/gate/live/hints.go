package live

import (
	"cmp"
	"fmt"

	"github.com/watcherd/watcherd/internal/gate"
	"github.com/watcherd/watcherd/sources/kubernetes"
)

// hints are what a command line says about where it deploys. Without them the
// gate could pass on a healthy namespace, or cluster, that the command never touched.
type hints struct {
	kubeconfig, context, namespace string
	// server is an API server's address, and entry the name of a cluster in the kubeconfig. Each overrides the context's.
	server, entry               string
	cluster, azure              bool
	subscription, resourceGroup string
}

func (h hints) namesPlace() bool {
	return h.azure || h.kubeconfig+h.context+h.namespace+h.server+h.entry != ""
}

func hintsOf(command []string, env func(string) string) hints {
	if len(command) == 0 {
		return hints{}
	}
	switch args := argumentsOf(command); gate.Tool(command) {
	case "kubectl", "oc":
		return hints{
			cluster: true, kubeconfig: args.value("--kubeconfig", ""), context: args.value("--context", ""), namespace: args.value("--namespace", "-n"),
			server: args.value("--server", "-s"), entry: args.value("--cluster", ""),
		}
	case "helm", "helmfile":
		return hints{
			cluster:    true,
			kubeconfig: args.value("--kubeconfig", ""),
			context:    cmp.Or(args.value("--kube-context", ""), env("HELM_KUBECONTEXT")),
			namespace:  cmp.Or(args.value("--namespace", "-n"), env("HELM_NAMESPACE")),
			server:     cmp.Or(args.value("--kube-apiserver", ""), env("HELM_KUBEAPISERVER")),
		}
	case "az":
		return hints{azure: true, subscription: args.value("--subscription", ""), resourceGroup: args.value("--resource-group", "-g")}
	}
	return hints{}
}

// followServer turns a server that the command names into a context for it, since only a context has credentials.
func (h *hints) followServer() error {
	if h.server+h.entry == "" {
		return nil
	}
	if h.server = cmp.Or(h.server, kubernetes.Server(h.kubeconfig, h.context, h.entry)); h.server == "" {
		return fmt.Errorf("the command names the cluster %q, and the kubeconfig has none of that name", h.entry)
	}
	if h.namespace == "" {
		_, h.namespace = kubernetes.Current(h.kubeconfig, h.context)
	}
	h.context = cmp.Or(kubernetes.ContextAt(h.kubeconfig, h.context, h.server), h.context)
	return nil
}

// target returns the index of the cluster that the command deploys to, or -1 if that is not read.
func (p *plan) target() int {
	server := cmp.Or(p.hints.server, kubernetes.Server(p.hints.kubeconfig, p.hints.context, ""))
	for i, cluster := range p.Config.Sources.Kubernetes {
		if kubernetes.SameServer(server, kubernetes.Server(cluster.Kubeconfig, cluster.Context, "")) {
			return i
		}
	}
	return -1
}
