package providers

import (
	"context"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure"
	"github.com/watcherd/watcherd/sources/azure/activitylog"
	"github.com/watcherd/watcherd/sources/azure/eventhub"
)

func openAzure(o Options) ([]Source, error) {
	c, readsLog := o.Config.Sources.Azure, o.Checkpoints != nil
	var hubOptions eventhub.Options
	if readsLog && c.EventHub != nil {
		hubOptions = eventhub.Options{
			Namespace: c.EventHub.Namespace, ConnectionString: string(c.EventHub.ConnectionString),
			Name: c.EventHub.Name, ConsumerGroup: c.EventHub.ConsumerGroup, WebSocket: c.EventHub.WebSocket,
			Checkpoints: o.Checkpoints, Recorder: o.Recorder, Logger: o.Logger, Now: o.Now,
		}
	}
	source, err := azure.New(azure.Options{
		Subscriptions: c.Subscriptions, Credential: c.Credential,
		TenantID: c.TenantID, ClientID: c.ClientID, ClientSecret: string(c.ClientSecret),
		Cloud: c.Cloud, ARMEndpoint: c.ARMEndpoint, AuthorityHost: c.AuthorityHost, CAFile: c.CAFile,
		APIVersions:       c.APIVersions,
		BackendHealth:     c.BackendHealth,
		PollActivity:      readsLog && c.EventHub == nil,
		HubNamespace:      hubOptions.Host(),
		ResourceGraph:     readsLog && (c.ResourceGraph == nil || *c.ResourceGraph),
		Gradual:           readsLog,
		UnsettledInterval: o.interval(c.UnsettledInterval), ChildrenInterval: c.ChildrenInterval, ActivityInterval: c.ActivityInterval,
		Clusters: clusterNames(o.Config), Rules: o.Config.Rules, Recorder: o.Recorder, Logger: o.Logger,
	})
	if err != nil {
		return nil, o.Config.Locate("sources.azure", err)
	}
	source.ResumeFrom(o.Checkpoints)
	if !readsLog || c.EventHub == nil {
		return []Source{source}, nil
	}
	if hubOptions.Namespace != "" {
		hubOptions.Credential = source.Credential()
	}
	consumer, err := eventhub.New(hubOptions)
	if err != nil {
		return []Source{source}, o.Config.Locate("sources.azure.event_hub", err)
	}
	return []Source{source, hub{consumer, source}}, nil
}

// hub reads the activity log from an event hub, and hands its records to the subscriptions' source.
type hub struct {
	*eventhub.Consumer
	azure *azure.Source
}

func (h hub) Scopes() []string { return []string{h.Scope()} }

func (h hub) Run(ctx context.Context, sink model.Sink) error {
	return h.Consumer.Run(ctx, sink, func(ctx context.Context, records []activitylog.Record, rejects []model.Reject) error {
		return h.azure.HandleRecords(ctx, sink, records, rejects)
	})
}

func (h hub) Probe(ctx context.Context) []model.Check {
	assignee, _ := h.azure.Assignee(ctx) // The subscriptions' probe reports a failure to sign in.
	return []model.Check{h.Consumer.Probe(ctx, assignee)}
}
