package providers

import (
	"fmt"
	"strings"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/atlas"
	"github.com/watcherd/watcherd/sources/aws"
	"github.com/watcherd/watcherd/sources/azure"
	"github.com/watcherd/watcherd/sources/kubernetes"
)

// provider is a row of the table.
type provider struct {
	configured bool
	// open makes no request. With an error, it also returns the sources that came before the mistake.
	open        func(Options) ([]Source, error)
	translators translators
}

// translators are by a timeline line's "source", and take its "scope".
type translators map[string]func(scope string) model.Translator

func table(c config.Config) []provider {
	s, clusters := c.Sources, clusterNames(c)
	return []provider{
		{len(s.Kubernetes) > 0, openKubernetes, translators{
			"kubernetes": func(name string) model.Translator { return kubernetes.NewTranslatorWithRules(name, c.Rules) },
		}},
		{s.Azure != nil, openAzure, translators{
			"azure": func(id string) model.Translator {
				return azure.NewTranslator(id, azure.TranslatorOptions{Clusters: clusters, Rules: c.Rules})
			},
			"azure-activity": azure.NewActivityTranslator,
		}},
		{len(s.AWS) > 0, openAWS, translators{"aws": func(id string) model.Translator { return aws.NewTranslator(id, clusters) }}},
		{s.Atlas != nil, openAtlas, translators{"atlas": atlas.NewTranslator}},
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
		Name: c.Name, Kubeconfig: c.Kubeconfig, Context: c.Context, Namespaces: c.Namespaces, Skip: c.Skip, Groups: c.Groups,
		Entra: c.Credential == "azure", EntraTokens: entraTokens(o.Config.Sources.Azure),
		Helm: c.Helm == nil || *c.Helm, Secrets: c.Secrets, Logs: o.Config.Evidence.Logs,
		Rules: o.Config.Rules, Recorder: o.Recorder, Logger: o.Logger,
	})
}

func openAWS(o Options) (sources []Source, err error) {
	for i, c := range o.Config.Sources.AWS {
		source, err := aws.New(aws.Options{
			Account: c.Account, Regions: c.Regions, Clusters: clusterNames(o.Config), Profile: c.Profile,
			AccessKeyID: c.AccessKeyID, SecretAccessKey: string(c.SecretAccessKey), Endpoint: c.Endpoint,
			Interval: o.interval(c.Interval), Recorder: o.Recorder, Logger: o.Logger,
		})
		if err != nil {
			return sources, o.Config.Locate(fmt.Sprintf("sources.aws[%d]", i), err)
		}
		sources = append(sources, source)
	}
	return sources, nil
}

func openAtlas(o Options) (sources []Source, err error) {
	c := o.Config.Sources.Atlas
	for _, project := range c.Projects {
		source, err := atlas.New(atlas.Options{
			Project: project, ClientID: c.ClientID, ClientSecret: string(c.ClientSecret),
			PublicKey: c.PublicKey, PrivateKey: string(c.PrivateKey), BaseURL: c.Endpoint,
			Interval: o.interval(c.Interval), Recorder: o.Recorder, Logger: o.Logger,
		})
		if err != nil {
			return sources, o.Config.Locate("sources.atlas", err)
		}
		sources = append(sources, source)
	}
	return sources, nil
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
