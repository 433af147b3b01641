package kubernetes

import (
	"cmp"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/clientcmd"
)

// Current returns the context and the namespace that kubectl would use. Unlike
// [New], kubectl prefers a kubeconfig to a pod's own account; with none, the context is empty.
func Current(kubeconfig, contextName string) (name, namespace string) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules, rules.WarnIfAllMissing = kubeconfig, nil, false
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: contextName})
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
