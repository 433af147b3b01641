package providers

import (
	"fmt"
	"strings"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/kubernetes"
)

func kubernetesProvider() provider {
	return provider{
		configured: func(s config.Sources) bool { return len(s.Kubernetes) > 0 },
		open:       openKubernetes,
		formats: []format{
			{"kubernetes", func(_ config.Config, cluster string) model.Translator { return kubernetes.NewTranslator(cluster) }},
		},
	}
}

func openKubernetes(o Options) (sources []Source, err error) {
	for i, c := range o.Config.Sources.Kubernetes {
		source, err := OpenCluster(c, o)
		if err != nil {
			return sources, o.Config.Locate(fmt.Sprintf("sources.kubernetes[%d]", i), err)
		}
		sources = append(sources, source)
	}
	return sources, nil
}

// OpenCluster returns the source of one cluster, which need not be in o.Config.
func OpenCluster(c config.Kubernetes, o Options) (*kubernetes.Source, error) {
	return kubernetes.New(kubernetes.Options{
		Name: c.Name, Kubeconfig: c.Kubeconfig, Context: c.Context, Namespaces: c.Namespaces, Skip: c.Skip,
		Helm: c.Helm == nil || *c.Helm, Recorder: o.Recorder, Logger: o.Logger,
	})
}

// clusterNames maps each AKS id or EKS name that a cluster is said to run on to that cluster's name.
func clusterNames(c config.Config) map[string]string {
	names := map[string]string{}
	for _, cluster := range c.Sources.Kubernetes {
		if strings.HasPrefix(cluster.RunsOn, "/") {
			names[strings.ToLower(cluster.RunsOn)] = cluster.Name
		} else if cluster.RunsOn != "" {
			names[cluster.RunsOn] = cluster.Name
		}
	}
	return names
}
