package live

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/internal/gate"
	"github.com/watcherd/watcherd/internal/providers"
	"github.com/watcherd/watcherd/sources/kubernetes"
)

const (
	// probeTimeout bounds the question of what an account may read.
	probeTimeout = 15 * time.Second
	// readEvery is how often a source that cannot watch reads what is unsettled.
	readEvery = 3 * time.Second
)

// Open returns a gate's sources, selection and filter, and notes on what it left unread.
func Open(ctx context.Context, request Request, logger *slog.Logger) (options gate.Options, notes []string, err error) {
	p, err := newPlan(request)
	if err != nil {
		return options, nil, err
	}
	sources := &p.Config.Sources
	clouds := *sources
	clouds.Kubernetes = nil
	onlyContext := !providers.Any(clouds) && !p.hints.namesPlace()
	options.Selection = gate.Selection{OnlyNamed: p.OnlyNamed || p.GitOps && !p.hints.cluster, Inferred: p.byDefault(), Guessed: p.byDefault() && onlyContext}
	for i := range sources.Kubernetes {
		note, err := p.openCluster(ctx, &options, i, logger)
		if err != nil {
			return options, nil, err
		} else if note != "" {
			notes = append(notes, note)
		}
	}
	opened, err := providers.Open(providers.Options{Config: p.Config, Logger: logger, MaxInterval: readEvery})
	if err != nil {
		return options, nil, err
	}
	p.selectElsewhere(&options.Selection, opened.Scopes())
	if options.Clusters = opened.Identities; p.Config.Evidence.Logs {
		options.Logs = opened.Logs
	}
	judging := p.Config.Engine()
	options.Sources, options.Watch, options.Policies = opened, judging.Watch, judging.Policies
	return options, notes, nil
}

// openCluster selects in the cluster at index i, and sets the namespaces that are read of it.
func (p *plan) openCluster(ctx context.Context, options *gate.Options, i int, logger *slog.Logger) (note string, err error) {
	cluster := &p.Config.Sources.Kubernetes[i]
	source, err := p.clusterSource(*cluster, cluster.Namespaces, logger)
	if err != nil {
		// The flags' cluster replaces the file's, and has no line.
		if p.Kubeconfig+p.Context == "" {
			err = p.Config.Locate(fmt.Sprintf("sources.kubernetes[%d]", i), err)
		}
		return "", err
	}
	needed, err := p.selectInCluster(&options.Selection, *cluster, source.Scope())
	if err != nil {
		return "", err
	}
	// With no command nothing changes, so only what is named needs reading.
	onlyNamed := !p.GitOps && (p.OnlyNamed || len(p.Command) == 0 && (!p.Everything || !p.byDefault()))
	if len(cluster.Namespaces) > 0 && len(needed) > 0 {
		cluster.Namespaces = slices.Concat(cluster.Namespaces, needed)
	} else if onlyNamed || len(needed) == 0 {
		cluster.Namespaces = needed
	}
	if source, err = p.clusterSource(*cluster, cluster.Namespaces, logger); err != nil {
		return "", err
	}
	denials := denialsOf(ctx, source)
	if len(denials) > 0 && len(cluster.Namespaces) == 0 && len(needed) > 0 {
		narrow, err := p.clusterSource(*cluster, needed, logger)
		if err != nil {
			return "", err
		}
		// If nothing is gained, the narrower grant is still the one to suggest.
		if fewer := denialsOf(ctx, narrow); slices.ContainsFunc(denials, isNeeded) || len(fewer) == 0 {
			cluster.Namespaces, denials = needed, fewer
			note = "the account may not read all of " + source.Scope() + ", so only these namespaces were read: " + strings.Join(needed, ", ")
		}
	}
	if p.hints.cluster && p.target() == i {
		p.track(options, *cluster, source)
	}
	options.Forbidden = append(options.Forbidden, forbidden(source, denials)...)
	return note, nil
}

func (p *plan) clusterSource(c config.Kubernetes, namespaces []string, logger *slog.Logger) (*kubernetes.Source, error) {
	c.Namespaces = namespaces
	return providers.OpenCluster(c, providers.Options{Config: p.Config, Logger: logger})
}

func isNeeded(d kubernetes.Denial) bool { return d.Needed }

// denialsOf leaves out what only adds detail. It is nothing for a cluster that
// does not answer: the read that follows finds that, and any kind that it cannot list.
func denialsOf(ctx context.Context, source *kubernetes.Source) []kubernetes.Denial {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	denials, _ := source.Denials(ctx)
	return slices.DeleteFunc(denials, func(d kubernetes.Denial) bool { return !d.Needed && !d.Helm })
}

func forbidden(source *kubernetes.Source, denials []kubernetes.Denial) []gate.Forbidden {
	var all []gate.Forbidden
	for _, helm := range []bool{false, true} {
		some := slices.DeleteFunc(slices.Clone(denials), func(d kubernetes.Denial) bool { return d.Helm != helm })
		if len(some) == 0 {
			continue
		}
		remedy := "; grant that with: "
		if helm {
			remedy = ", where Helm keeps its releases; do without them with --no-helm, or grant that with: "
		}
		all = append(all, gate.Forbidden{Scope: source.Scope(), Reason: kubernetes.Describe(some) + remedy + source.Grant(some), OnlyHelm: helm})
	}
	return all
}
