package daemon

import (
	"context"
	"fmt"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/atlas"
	"github.com/watcherd/watcherd/sources/aws"
	"github.com/watcherd/watcherd/sources/azure"
	"github.com/watcherd/watcherd/sources/azure/activitylog"
	"github.com/watcherd/watcherd/sources/azure/eventhub"
	"github.com/watcherd/watcherd/sources/kubernetes"
)

// sources are the configured fetchers.
type sources struct {
	scopes []string
	// occasional scopes are kept across a restart like the others, but readiness does not wait for them.
	occasional []string
	runs       []func(context.Context, model.Sink) error
	probes     []Probe
	azure      *azure.Source
	hub        *eventhub.Consumer
}

func (s *sources) add(run func(context.Context, model.Sink) error, scopes ...string) {
	s.runs, s.scopes = append(s.runs, run), append(s.scopes, scopes...)
}

func newSources(o Options) (*sources, error) {
	s := &sources{}
	for _, add := range []func(Options) error{s.addKubernetes, s.addAzure, s.addAWS, s.addAtlas} {
		if err := add(o); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *sources) addKubernetes(o Options) error {
	for _, c := range o.Config.Sources.Kubernetes {
		source, err := kubernetes.New(kubernetes.Options{
			Name: c.Name, Kubeconfig: c.Kubeconfig, Context: c.Context, Namespaces: c.Namespaces, Skip: c.Skip,
			Helm: c.Helm == nil || *c.Helm, Recorder: o.Recorder, Logger: o.Logger,
		})
		if err != nil {
			return err
		}
		s.add(source.Run, source.Scope())
		s.occasional = append(s.occasional, source.KindsScope())
		s.probes = append(s.probes, source.Probe)
	}
	return nil
}

func (s *sources) addAzure(o Options) (err error) {
	c := o.Config.Sources.Azure
	if c == nil {
		return nil
	}
	s.azure, err = azure.New(azure.Options{
		Subscriptions: c.Subscriptions, Credential: c.Credential,
		TenantID: c.TenantID, ClientID: c.ClientID, ClientSecret: string(c.ClientSecret),
		Cloud: c.Cloud, ARMEndpoint: c.ARMEndpoint, AuthorityHost: c.AuthorityHost, CAFile: c.CAFile,
		APIVersions:       c.APIVersions,
		PollActivity:      c.EventHub == nil,
		UnsettledInterval: c.UnsettledInterval, ChildrenInterval: c.ChildrenInterval, ActivityInterval: c.ActivityInterval,
		Clusters: clusterNames(o.Config), Recorder: o.Recorder, Logger: o.Logger,
	})
	if err != nil {
		return fmt.Errorf("sources.azure: %w", err)
	}
	s.add(s.azure.Run, s.azure.Scopes()...)
	s.probes = append(s.probes, s.azure.Probe)
	return nil
}

// addEventHub comes after the other sources, since it keeps its checkpoints in the store.
func (s *sources) addEventHub(o Options, checkpoints eventhub.Checkpoints) error {
	if s.azure == nil {
		return nil
	}
	c := o.Config.Sources.Azure.EventHub
	if c == nil {
		s.azure.ResumeFrom(checkpoints) // The activity log is polled instead.
		return nil
	}
	options := eventhub.Options{
		Namespace: c.Namespace, ConnectionString: string(c.ConnectionString), Name: c.Name, ConsumerGroup: c.ConsumerGroup,
		Checkpoints: checkpoints, Logger: o.Logger, Now: o.Now,
	}
	if c.Namespace != "" {
		options.Credential = s.azure.Credential()
	}
	consumer, err := eventhub.New(options)
	if err != nil {
		return fmt.Errorf("sources.azure.event_hub: %w", err)
	}
	s.add(func(ctx context.Context, sink model.Sink) error {
		return consumer.Run(ctx, sink, func(ctx context.Context, records []activitylog.Record, rejects []model.Reject) error {
			return s.azure.HandleRecords(ctx, sink, records, rejects)
		})
	}, consumer.Scope())
	s.hub = consumer
	return nil
}

func (s *sources) addAWS(o Options) error {
	for i, c := range o.Config.Sources.AWS {
		source, err := aws.New(aws.Options{
			Account: c.Account, Regions: c.Regions, Clusters: clusterNames(o.Config), Profile: c.Profile,
			AccessKeyID: c.AccessKeyID, SecretAccessKey: string(c.SecretAccessKey), Endpoint: c.Endpoint,
			Interval: c.Interval, Recorder: o.Recorder, Logger: o.Logger,
		})
		if err != nil {
			return fmt.Errorf("sources.aws[%d]: %w", i, err)
		}
		s.add(source.Run, source.Scope())
		s.probes = append(s.probes, source.Probe)
	}
	return nil
}

func (s *sources) addAtlas(o Options) error {
	c := o.Config.Sources.Atlas
	if c == nil {
		return nil
	}
	for _, project := range c.Projects {
		source, err := atlas.New(atlas.Options{
			Project: project, ClientID: c.ClientID, ClientSecret: string(c.ClientSecret),
			PublicKey: c.PublicKey, PrivateKey: string(c.PrivateKey), BaseURL: c.Endpoint,
			Interval: c.Interval, Recorder: o.Recorder, Logger: o.Logger,
		})
		if err != nil {
			return fmt.Errorf("sources.atlas: %w", err)
		}
		s.add(source.Run, source.Scope())
		s.probes = append(s.probes, source.Probe)
	}
	return nil
}

func (s *sources) sweep() {
	if s.azure != nil {
		s.azure.Sweep()
	}
}
