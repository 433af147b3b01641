package daemon

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/model"
)

// Direct is the configured sources by themselves, for a command that reads
// state and exits. It has no store, and reads no activity log.
type Direct struct{ sources *sources }

// NewDirect makes no request.
func NewDirect(c config.Config, logger *slog.Logger) (*Direct, error) {
	if c.Sources.Azure != nil {
		// With a hub the log is not polled, and a hub is opened only beside a store.
		azure := *c.Sources.Azure
		azure.EventHub, c.Sources.Azure = &config.EventHub{}, &azure
	}
	s, err := newSources(Options{Config: c, Logger: logger})
	return &Direct{s}, err
}

// Scopes leaves out the scope of a subscription's partial failures, which also show on the resources concerned.
func (d *Direct) Scopes() []string {
	return slices.DeleteFunc(slices.Clone(d.sources.scopes), func(id string) bool {
		return strings.HasPrefix(id, "/") && strings.HasSuffix(id, "/resources")
	})
}

// Run lists everything and follows it until ctx ends. One run may follow another.
func (d *Direct) Run(ctx context.Context, sink model.Sink) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, run := range d.sources.runs {
		group.Go(func() error { return run(ctx, sink) })
	}
	return group.Wait()
}

// Poll has Azure listed again, and these of its resources read by id.
func (d *Direct) Poll(ids []string) {
	if d.sources.azure != nil {
		d.sources.azure.Sweep()
		d.sources.azure.Refresh(ids)
	}
}
