package daemon

import (
	"fmt"
	"strings"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/atlas"
	"github.com/watcherd/watcherd/sources/aws"
	"github.com/watcherd/watcherd/sources/azure"
	"github.com/watcherd/watcherd/sources/kubernetes"
	"github.com/watcherd/watcherd/sources/pipeline"
)

// Translators hands each timeline line to the source that would have read it live.
func Translators(c config.Config) func(source, scope string) (model.Translator, error) {
	clusters := clusterNames(c)
	return func(source, scope string) (model.Translator, error) {
		var translator model.Translator
		switch source {
		case "pipeline":
			return pipeline.NewTranslator(), nil
		case "kubernetes":
			translator = kubernetes.NewTranslator(scope)
		case "azure":
			translator = azure.NewTranslator(scope, azure.TranslatorOptions{Clusters: clusters})
		case "azure-activity":
			translator = azure.NewActivityTranslator(scope)
		case "aws":
			translator = aws.NewTranslator(scope, clusters)
		case "atlas":
			translator = atlas.NewTranslator(scope)
		default:
			return nil, fmt.Errorf("source %q is not one of kubernetes, azure, azure-activity, aws, atlas and pipeline", source)
		}
		if scope == "" {
			return nil, fmt.Errorf(`the %s line has no "scope"`, source)
		}
		return translator, nil
	}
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
