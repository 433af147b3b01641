package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/kubernetes/translate"
)

// discoverEvery finds a new kind well within 30 s, and a removed one, which must be missed twice, too.
const discoverEvery = 10 * time.Second

var errStaleGroup = errors.New("the server of its API group does not answer")

// declarer is [translate.Translator.Declare].
type declarer func(apiVersion, kind, resource string, clusterWide bool) *translate.Kind

// customKinds returns the served kinds that are to be read and have no feed of their own, by key.
func (o Options) customKinds(s served, declare declarer) map[string]kind {
	catalog := map[string]kind{}
	for _, k := range watchedKinds(true) {
		catalog[k.Key()] = k
	}
	kinds := map[string]kind{}
	for name, found := range s.kinds {
		apiVersion := func(version string) string { return name.WithVersion(version).GroupVersion().String() }
		key, ruled := translate.KindKey(apiVersion(found.versions[0]), name.Kind), o.ruleVersions(name)
		entry, inCatalog := catalog[key]
		if inCatalog && !entry.Custom || isNoise(name) && !inCatalog && len(ruled) == 0 {
			continue
		}
		declared := declare(apiVersion(found.versions[0]), name.Kind, found.resource, found.clusterWide)
		if declared == nil {
			continue
		}
		var wanted []string
		if inCatalog {
			wanted = entry.Versions()
		}
		if declared.Generic() || !inCatalog {
			wanted = slices.Concat(ruled, wanted, found.versions)
		}
		i := slices.IndexFunc(wanted, func(version string) bool { return slices.Contains(found.versions, version) })
		if i < 0 {
			continue
		}
		k := *declared
		k.APIVersion, k.Resource, k.ClusterWide, k.Custom = apiVersion(wanted[i]), found.resource, found.clusterWide, true
		if !o.skips(kind{&k}) {
			kinds[key] = kind{&k}
		}
	}
	return kinds
}

// ruleVersions returns the versions that the user's rules for a kind are written against.
func (o Options) ruleVersions(name schema.GroupKind) (versions []string) {
	for _, rule := range o.Rules {
		if ruled := schema.FromAPIVersionAndKind(rule.APIVersion, rule.Kind); ruled.GroupKind() == name {
			versions = append(versions, ruled.Version)
		}
	}
	return versions
}

func (o Options) hasCoreRule() bool {
	return slices.ContainsFunc(o.Rules, func(rule model.Rule) bool { return rule.APIVersion == "v1" })
}

// customFeeds starts and stops the feeds of custom kinds as discovery finds and loses them.
type customFeeds struct {
	options Options
	clients *clients
	state   *state
	// catalog holds the catalog's custom kinds, which count as unread until discovery says that they are absent.
	catalog []kind
	// The rest outlives an outage. wanted is what is to be read of served.
	feeds  map[string]*customFeed
	served served
	wanted map[string]kind
	// answered is set once discovery has. doubted holds the keys that stand for undiscovered kinds, by group.
	answered bool
	doubted  map[string]string
}

type customFeed struct {
	feed
	// stop is nil while the feed is not running. It returns once the feed has ended.
	stop func()
	// missed is set if the last discovery lacked the kind. A starting API server may lack it once.
	missed bool
}

// run starts each feed in group, and returns an error that concerns the whole cluster.
func (c *customFeeds) run(ctx context.Context, group *errgroup.Group) error {
	for _, f := range c.feeds {
		f.stop = nil
	}
	for failures := 0; ; {
		now, err := c.clients.discover(ctx, c.served, c.options.hasCoreRule())
		wait := discoverEvery
		switch {
		case ctx.Err() != nil, apierrors.IsUnauthorized(err):
			return cmp.Or(ctx.Err(), err)
		case err == nil:
			if now.etag == "" || now.etag != c.served.etag {
				c.wanted = c.options.customKinds(now, c.state.declare)
			}
			c.served, failures = now, 0
			c.reconcile(ctx, group, nil)
		case failures == 0 && !errors.Is(err, context.DeadlineExceeded):
			failures, wait = 1, confirmDelay
		default:
			c.reconcile(ctx, group, err)
		}
		if err := pause(ctx, wait); err != nil {
			return err
		}
	}
}

// reconcile makes the feeds match what is served. While discovery fails, its last answer stands.
func (c *customFeeds) reconcile(ctx context.Context, group *errgroup.Group, failure error) {
	for key, f := range c.feeds {
		k, found := c.wanted[key]
		switch {
		case found && k.APIVersion != f.kind.APIVersion:
			f.halt()
			f.kind, f.missed = k, false
		case found || c.served.stale[f.kind.Group()] || failure != nil:
			f.missed = false
		case !f.missed:
			f.missed = true
		default:
			f.halt()
			delete(c.feeds, key)
			c.state.notInstalled(key)
		}
	}
	for key, k := range c.wanted {
		if c.feeds[key] == nil {
			c.feeds[key] = &customFeed{feed: feed{kind: k, options: c.options, clients: c.clients, state: c.state}}
		}
	}
	for _, f := range c.feeds {
		if f.stop == nil && !f.missed {
			f.start(ctx, group)
		}
	}
	for _, k := range c.catalog {
		switch {
		case c.feeds[k.Key()] != nil:
		case c.served.stale[k.Group()]:
			c.state.withhold(k, withheld, errStaleGroup)
		case c.served.kinds == nil:
			c.state.withhold(k, k.statusAfter(failure), failure)
		default:
			c.state.notInstalled(k.Key())
		}
	}
	c.doubtUndiscovered(failure)
	c.state.discovered()
}

func (f *customFeed) start(attempt context.Context, group *errgroup.Group) {
	ctx, cancel := context.WithCancel(attempt)
	ended := make(chan struct{})
	f.stop = func() {
		cancel()
		<-ended
	}
	f.state.await(f.kind)
	group.Go(func() error {
		defer close(ended)
		if err := f.run(ctx); ctx.Err() == nil {
			return err
		}
		return nil
	})
}

func (f *customFeed) halt() {
	if f.stop != nil {
		f.stop()
	}
	f.stop = nil
}
