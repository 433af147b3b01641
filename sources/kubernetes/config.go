package kubernetes

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// ErrNoCluster says that nothing names a cluster to read.
var ErrNoCluster = errors.New("no Kubernetes cluster is configured: this is not a pod, and neither $KUBECONFIG nor ~/.kube/config has a current context")

// loadConfig also returns the context's name, which is empty in a pod.
func loadConfig(kubeconfig, contextName string) (*rest.Config, string, error) {
	if kubeconfig == "" && contextName == "" {
		config, err := rest.InClusterConfig()
		if err == nil {
			return config, "", nil
		}
		// A pod with no token mounted may still have a kubeconfig.
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	rules.MigrationRules = nil // They would write to the home folder.
	rules.WarnIfAllMissing = false
	file, err := rules.Load()
	if err != nil {
		return nil, "", fmt.Errorf("read kubeconfig: %w", err)
	}
	contextName = cmp.Or(contextName, file.CurrentContext)
	switch {
	case contextName == "" && kubeconfig == "":
		return nil, "", ErrNoCluster
	case contextName == "":
		return nil, "", fmt.Errorf("kubeconfig %s has no current context: name one", kubeconfig)
	case file.Contexts[contextName] == nil:
		return nil, "", fmt.Errorf("the kubeconfig has no context %q", contextName)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, contextName, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if err != nil {
		return nil, "", fmt.Errorf("kubeconfig context %q: %w", contextName, err)
	}
	return config, contextName, nil
}

// clusterName makes a context's name fit for an id.
func clusterName(contextName string) string {
	// The AWS CLI names a context by its cluster's ARN, and node groups find the cluster by its bare name.
	if _, name, found := strings.Cut(contextName, ":cluster/"); found && strings.HasPrefix(contextName, "arn:") {
		contextName = name
	}
	return cmp.Or(strings.Map(func(r rune) rune {
		if unsafeInName(r) {
			return '-'
		}
		return r
	}, contextName), "in-cluster")
}

func unsafeInName(r rune) bool {
	return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-", r)
}
