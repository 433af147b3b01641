package kubernetes

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/clientcmd"
)

// Current returns the context and the namespace that kubectl would use. Unlike
// [New], kubectl prefers a kubeconfig to a pod's own account; with none, the context is empty.
func Current(kubeconfig, contextName string) (name, namespace string) {
	loader := newLoader(kubeconfig, &clientcmd.ConfigOverrides{CurrentContext: contextName})
	// New says what is wrong with a file that does not load.
	file, _ := loader.RawConfig()
	namespace, _, _ = loader.Namespace()
	return cmp.Or(contextName, file.CurrentContext), cmp.Or(namespace, "default")
}

// ParseSelector reads a label selector, as kubectl's --selector takes it.
func ParseSelector(text string) (func(map[string]string) bool, error) {
	selector, err := labels.Parse(text)
	if err != nil {
		return nil, err
	}
	return func(set map[string]string) bool { return selector.Matches(labels.Set(set)) }, nil
}

// Server returns the address that kubectl would use with --context and --cluster, or nothing if it has none.
func Server(kubeconfig, contextName, cluster string) string {
	overrides := &clientcmd.ConfigOverrides{CurrentContext: contextName}
	overrides.Context.Cluster = cluster
	config, err := newLoader(kubeconfig, overrides).ClientConfig()
	if err != nil {
		return ""
	}
	return config.Host
}

// SameServer reports whether two addresses differ at most in what may be left out.
func SameServer(a, b string) bool {
	plain := func(address string) string {
		return strings.TrimSuffix(strings.TrimRight(strings.TrimPrefix(strings.ToLower(address), "https://"), "/"), ":443")
	}
	return a != "" && plain(a) == plain(b)
}

// ContextAt returns a context for a server: the one given if it will do, else one with its user, else any. It may be empty.
func ContextAt(kubeconfig, contextName, server string) (best string) {
	file, _ := newLoader(kubeconfig, &clientcmd.ConfigOverrides{}).RawConfig()
	contextName = cmp.Or(contextName, file.CurrentContext)
	given := file.Contexts[contextName]
	for _, name := range slices.Sorted(maps.Keys(file.Contexts)) {
		c := file.Contexts[name]
		switch cluster := file.Clusters[c.Cluster]; {
		case cluster == nil || !SameServer(cluster.Server, server):
		case name == contextName:
			return name
		case best == "", given != nil && c.AuthInfo == given.AuthInfo:
			best = name
		}
	}
	return best
}

func newLoader(kubeconfig string, overrides *clientcmd.ConfigOverrides) clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules, rules.WarnIfAllMissing = kubeconfig, nil, false
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
}
