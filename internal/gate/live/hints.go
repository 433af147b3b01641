package live

import (
	"cmp"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/internal/gate"
)

// hints are what a command line says about where it deploys. Without them the
// gate could pass on a healthy namespace, or cluster, that the command never touched.
type hints struct {
	kubeconfig, context, namespace string
	cluster, azure                 bool
	subscription, resourceGroup    string
}

func (h hints) namesPlace() bool { return h.azure || h.kubeconfig+h.context+h.namespace != "" }

func hintsOf(command []string, env func(string) string) hints {
	if len(command) == 0 {
		return hints{}
	}
	args := command[1:]
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	switch gate.Tool(command) {
	case "kubectl", "oc":
		return hints{cluster: true, kubeconfig: value(args, "--kubeconfig", ""), context: value(args, "--context", ""), namespace: value(args, "--namespace", "-n")}
	case "helm", "helmfile":
		return hints{
			cluster:    true,
			kubeconfig: value(args, "--kubeconfig", ""),
			context:    cmp.Or(value(args, "--kube-context", ""), env("HELM_KUBECONTEXT")),
			namespace:  cmp.Or(value(args, "--namespace", "-n"), env("HELM_NAMESPACE")),
		}
	case "az":
		return hints{azure: true, subscription: value(args, "--subscription", ""), resourceGroup: value(args, "--resource-group", "-g")}
	}
	return hints{}
}

// value returns the last value of a flag, in any of its spellings.
func value(args []string, long, short string) string {
	var found string
	for i, arg := range args {
		switch {
		case (arg == long || arg == short && short != "") && i+1 < len(args):
			found = args[i+1]
		case strings.HasPrefix(arg, long+"="):
			found = arg[len(long)+1:]
		case short != "" && len(arg) > len(short) && strings.HasPrefix(arg, short):
			found = strings.TrimPrefix(arg[len(short):], "=")
		}
	}
	return found
}
