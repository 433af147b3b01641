// Package azure reads Azure subscriptions. It has authority over when each
// resource is read, and over what counts as proof that one is gone.
//
// Activity records say where to look and who wrote; only a read says what is
// there. Each subscription is read by itself, so one that is down stops no other.
// A subscription that cannot be listed is unreadable until it can, and all that
// fell due meanwhile has been read. A forbidden type is unlisted while the rest
// goes on, and any other failure makes just those resources unknown. Both are
// reported under the scope "/subscriptions/ID/resources". No failure means healthy,
// broken or gone. A body or record that does not decode is a reject.
package azure

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/activitylog"
	"github.com/watcherd/watcherd/sources/azure/arm"
	"github.com/watcherd/watcherd/sources/azure/translate"
	"github.com/watcherd/watcherd/util/armid"
)

// The names of this package's timeline lines.
const (
	resourceLines = "azure"
	activityLines = "azure-activity"
)

// Source watches a set of subscriptions with one identity. It is safe for concurrent use.
type Source struct {
	options    Options
	credential azcore.TokenCredential
	transport  *http.Transport
	catalog    translate.Catalog
	// kinds are what a sweep lists.
	kinds  []*translate.Kind
	portal string
	turns  chan struct{}
	// graph and checkpoints may be nil.
	graph       *graph
	checkpoints Checkpoints
	// subscriptions is by lower-case id.
	subscriptions map[string]subscription
}

// subscription is what outlasts a run.
type subscription struct {
	id     string
	reader reader
	inbox  *inbox
}

// New checks the options and builds the credential. It makes no request.
func New(options Options) (*Source, error) {
	options, err := options.normalized()
	if err != nil {
		return nil, fmt.Errorf("azure: %w", err)
	}
	cloud, portal, err := options.cloud()
	if err != nil {
		return nil, fmt.Errorf("azure: %w", err)
	}
	s := &Source{options: options, portal: portal, catalog: translate.NewCatalogWithRules(options.Rules), subscriptions: map[string]subscription{}}
	s.kinds, s.turns = append(translate.Kinds(), translate.GenericKind()), make(chan struct{}, sweepsAtOnce)
	if s.transport, err = options.transport(); err != nil {
		return nil, fmt.Errorf("azure: %w", err)
	}
	if s.credential, err = options.credential(cloud, s.transport); err != nil {
		return nil, fmt.Errorf("azure: credential %q: %w", cmp.Or(options.Credential, "default"), err)
	}
	s.credential = shared(s.credential)
	clients := arm.Options{
		Credential:        s.credential,
		Cloud:             cloud,
		Transport:         s.transport,
		RequestsPerSecond: options.RequestsPerSecond,
		RetryDelay:        min(options.UnsettledInterval/15, time.Second),
	}
	if options.Gradual {
		// A subscription's reads go in batches, so one that waits holds up the other providers'.
		clients.ProviderWait = 2 * time.Second
	}
	apiVersions := &versions{configured: options.APIVersions}
	for _, id := range options.Subscriptions {
		client, err := arm.New(clients)
		if err != nil {
			return nil, fmt.Errorf("azure: %w", err)
		}
		s.subscriptions[id] = subscription{id: id, reader: reader{client, s.catalog, apiVersions, s.catalog.Decode}, inbox: newInbox()}
	}
	if options.ResourceGraph {
		// Its quota is 15 queries in 5 s, for all that the identity asks.
		clients.RequestsPerSecond, clients.ProviderWait = options.RequestsPerSecond/10, 0
		client, err := arm.New(clients)
		if err != nil {
			return nil, fmt.Errorf("azure: %w", err)
		}
		s.graph = &graph{source: s, client: client}
	}
	return s, nil
}

// Credential is the identity that the source reads with, for the event hub to share.
func (s *Source) Credential() azcore.TokenCredential { return s.credential }

// Scopes lists the scopes that Run reports as synced or unreadable from the start.
func (s *Source) Scopes() []string {
	var scopes []string
	for _, id := range s.options.Subscriptions {
		scopes = append(scopes, translate.Scope(id), translate.Scope(id)+gapSuffix)
		if s.options.PollActivity {
			scopes = append(scopes, activityScope(id))
		}
	}
	return scopes
}

// PartialScopes maps each scope that reports failures of part of a subscription to the subscription's scope.
func (s *Source) PartialScopes() map[string]string {
	scopes := map[string]string{}
	for _, id := range s.options.Subscriptions {
		scopes[translate.Scope(id)+gapSuffix] = translate.Scope(id)
	}
	return scopes
}

// Run sweeps at once and then reads whatever falls due. It returns nil, and
// only when ctx ends. One run may follow another, but not overlap it.
func (s *Source) Run(ctx context.Context, sink model.Sink) error {
	defer s.transport.CloseIdleConnections()
	var running sync.WaitGroup
	for _, sub := range s.subscriptions {
		running.Go(func() { newWatcher(s, sub, sink).run(ctx) })
		if s.options.PollActivity {
			running.Go(func() { newPoller(s, sub, sink).run(ctx) })
		} else if s.options.HubNamespace != "" {
			running.Go(func() { newPoller(s, sub, sink).standIn(ctx) })
		}
	}
	if s.graph != nil {
		running.Go(func() { s.graph.run(ctx, sink) })
	}
	running.Wait()
	return nil
}

// Sweep asks for every type to be listed again, and returns at once.
func (s *Source) Sweep() {
	for _, sub := range s.subscriptions {
		sub.inbox.askForSweep()
	}
}

// Refresh asks for the resources with these ids or aliases to be read soon, and
// returns at once. Keys that name nothing in the subscriptions are passed over.
func (s *Source) Refresh(keys []string) {
	for _, key := range keys {
		for _, sub := range s.subscriptions {
			id, ok := translate.ParseID(key)
			if !strings.HasPrefix(key, "/") {
				id, ok = translate.ParseAlias(sub.id, key)
			}
			if ok && id.Subscription() == sub.id {
				sub.inbox.add(hint{id: s.catalog.Fetched(id), written: true, named: true})
			}
		}
	}
}

// HandleRecords observes the records about watched resources as changes, and
// asks for those resources to be read. Once it returns nil, all is stored.
func (s *Source) HandleRecords(ctx context.Context, sink model.Sink, records []activitylog.Record, rejects []model.Reject) error {
	// Changes may concern any scope, and this says nothing of the scope's state.
	o := model.Observation{Scope: translate.Scope(s.options.Subscriptions[0]), Rejects: rejects}
	var activities []translate.Activity
	for _, record := range records {
		if _, watched := s.subscriptions[armid.Split(record.ResourceID).Subscription()]; !watched {
			continue
		}
		if activity, ok := s.catalog.Activity(record); ok && (s.worthReading(activity) || activity.Evidence()) {
			activities = append(activities, activity)
			o.Changes = append(o.Changes, activity.Change)
		}
	}
	if len(o.Changes)+len(o.Rejects) == 0 {
		return nil
	}
	s.recordActivities(activities)
	if err := sink.Observe(ctx, o); err != nil {
		return err
	}
	for _, activity := range activities {
		if s.worthReading(activity) {
			s.subscriptions[activity.ID.Subscription()].inbox.add(s.hintOf(activity))
		}
	}
	return nil
}

// worthReading is false of the many writes of sampled types that go well. Their records would fill the store.
func (s *Source) worthReading(activity translate.Activity) bool {
	sub, watched := s.subscriptions[activity.ID.Subscription()]
	return watched && (!s.catalog.AnyKind(activity.ID).Sampled() || activity.Change.Reported == model.Failed || sub.inbox.follows(activity.ID.Key()))
}

func (s *Source) hintOf(activity translate.Activity) hint {
	change, id := activity.Change, s.catalog.Fetched(activity.ID)
	return hint{
		id:      id,
		written: change.Verb == model.Write && change.Reported != model.Failed && change.Reported != model.Canceled,
		deleted: change.Verb == model.Delete && change.Reported == model.Succeeded && id.Key() == change.Resource,
	}
}

func (s *Source) recordActivities(activities []translate.Activity) {
	if s.options.Recorder == nil {
		return
	}
	for _, activity := range activities {
		s.activityPublisher(activity.ID.Subscription()).Object(activity.Redacted(), false)
	}
}
