// Package providers is the one table of what watcherd can read. The daemon, the
// gate and doctor open their sources from it, and replay and check take their
// translators from it.
//
// A new provider needs a package under sources/, its keys in internal/config,
// and a row in [table].
package providers

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/eventhub"
	"github.com/watcherd/watcherd/sources/pipeline"
)

// Source reads some scopes of one provider.
type Source interface {
	// Scopes are those that Run reports as synced or unreadable.
	Scopes() []string
	// Run begins with a complete listing, and follows changes until ctx ends. One run may follow another.
	Run(ctx context.Context, sink model.Sink) error
	// Probe tries what Run needs, and changes nothing.
	Probe(ctx context.Context) []model.Check
}

// What a [Source] may also do.
type (
	// partial sources go on when part of a scope fails, and report that under a scope of its own.
	partial interface{ PartialScopes() map[string]string }
	// refreshable sources cannot watch, and read again when asked to.
	refreshable interface {
		Sweep()
		Refresh(ids []string)
	}
	// cluster is one Kubernetes cluster.
	cluster interface {
		Scope() string
		Logs(ctx context.Context, container string) ([]string, error)
		Identity(ctx context.Context) (string, error)
	}
	// lagging sources read a stream, and know how far behind each partition is.
	lagging interface{ Lag() map[string]int64 }
)

// Options say which sources to open, and how.
type Options struct {
	Config config.Config
	Logger *slog.Logger
	// Checkpoints keeps how far each log of changes has been read. Without it, only state is read.
	Checkpoints eventhub.Checkpoints
	// MaxInterval, if set, caps the time between reads of what is unsettled.
	MaxInterval time.Duration
	// Recorder and Now may be nil.
	Recorder model.Recorder
	Now      func() time.Time
}

// interval applies MaxInterval to a configured interval, where zero means the source's default.
func (o Options) interval(configured time.Duration) time.Duration {
	if o.MaxInterval == 0 {
		return configured
	}
	return min(cmp.Or(configured, o.MaxInterval), o.MaxInterval)
}

func configured(c config.Config) []provider {
	return slices.DeleteFunc(table(c), func(p provider) bool { return !p.configured })
}

// Any reports whether any source is configured.
func Any(s config.Sources) bool { return len(configured(config.Config{Sources: s})) > 0 }

// Open returns the configured sources. It makes no request.
func Open(o Options) (Sources, error) {
	var all Sources
	for _, p := range configured(o.Config) {
		sources, err := p.open(o)
		if err != nil {
			return nil, err
		}
		all = append(all, sources...)
	}
	return all, nil
}

// Translators returns the function that makes the translator for a timeline's source and scope.
func Translators(c config.Config) func(source, scope string) (model.Translator, error) {
	all := translators{}
	for _, p := range table(c) {
		maps.Copy(all, p.translators)
	}
	return func(source, scope string) (model.Translator, error) {
		switch {
		case source == "pipeline":
			// Deployment reports are posted to the API, so they have no row and no scope.
			return pipeline.NewTranslator(), nil
		case all[source] == nil:
			return nil, fmt.Errorf("source %q is not one of %s and pipeline", source, strings.Join(slices.Sorted(maps.Keys(all)), ", "))
		case scope == "":
			return nil, fmt.Errorf(`the %s line has no "scope"`, source)
		}
		return all[source](scope), nil
	}
}

// Probe tries one thing that the daemon needs, and changes nothing.
type Probe = func(context.Context) []model.Check

// Probes returns one for each configured source. A source that cannot be opened gets a probe that says why.
func Probes(o Options) []Probe {
	var probes []Probe
	for _, p := range configured(o.Config) {
		sources, err := p.open(o)
		for _, source := range sources {
			probes = append(probes, source.Probe)
		}
		if err != nil {
			failed := model.Check{Subject: "sources", What: "set-up"}.Failed(err.Error(), "")
			probes = append(probes, func(context.Context) []model.Check { return []model.Check{failed} })
		}
	}
	return probes
}
