package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/internal/providers"
)

// secretsInterval is how often the secrets' files are looked at. The kubelet takes longer than this to update one.
const secretsInterval = 5 * time.Second

// Reloading says where a new configuration comes from.
type Reloading struct {
	// Load reads the configuration again.
	Load func() (config.Config, error)
	// Asked gets a value for each request to reload.
	Asked <-chan os.Signal
}

// load refuses a configuration that has lost a whole part of the running one. A
// file that is empty, or half written, is often valid, and would silently stop
// the watching, tell nobody, or move to a new store.
func (r Reloading) load(running config.Config) (config.Config, error) {
	next, err := r.Load()
	if err != nil {
		return next, err
	}
	defaults := config.Default()
	hasDestination := func(c config.Config) bool { return len(c.Notify.All()) > 0 }
	var loss string
	switch {
	// A daemon that only takes deployment reports has no source to lose.
	case !providers.Any(next.Sources) && (providers.Any(running.Sources) || !hasDestination(next)):
		loss = "no source"
	case !hasDestination(next) && hasDestination(running):
		loss = "no destination"
	case next.Store == defaults.Store && running.Store != defaults.Store:
		loss = "the default store"
	case next.Installation == defaults.Installation && running.Installation != defaults.Installation:
		loss = "the default installation"
	case next.API.Token == "" && running.API.Token != "":
		loss = "no API token"
	default:
		return next, nil
	}
	return next, fmt.Errorf("it would leave watcherd with %s, as an empty or half-written file does; if that is meant, restart watcherd", loss)
}

// Supervise runs the daemon until ctx ends, and starts it afresh with each new
// configuration. That loses nothing, since the store is the truth. A
// configuration that does not load, or does not start, leaves the old one in force.
func Supervise(ctx context.Context, options Options, reloading Reloading) error {
	return supervise(ctx, options, reloading, Run)
}

func supervise(ctx context.Context, options Options, reloading Reloading, run func(context.Context, Options) error) error {
	// previous is the configuration to go back to if the present one does not start.
	var previous *config.Config
	reloaded := false
	files := options.Config.Files.Fingerprint()
	for {
		running, stop := context.WithCancel(ctx)
		ended := make(chan error, 1)
		go func() { ended <- run(running, options) }()
		next, err := awaitReload(options, reloading, &files, ended)
		stop()
		if errors.Is(err, errServing) {
			// It did start, so the configuration is not at fault.
			previous = nil
		}
		switch {
		case next != nil:
			if err := <-ended; err != nil {
				options.Logger.Warn("stopping for a reload", "error", err)
			}
			previous, options.Config, reloaded = new(options.Config), *next, true
		case err != nil && previous != nil && ctx.Err() == nil:
			options.Logger.Error("the new configuration does not start; going back to the old one", "error", err)
			options.Config, previous = *previous, nil
			files = options.Config.Files.Fingerprint()
		case ctx.Err() != nil:
			return nil
		case !reloaded:
			return err
		default:
			// The fault is outside the configuration, as when the database is down.
			options.Logger.Error("cannot start again; trying once more soon", "error", err)
			if !pause(ctx, secretsInterval) {
				return nil
			}
			if next, err := reloading.load(options.Config); err == nil {
				previous, options.Config, files = new(options.Config), next, next.Files.Fingerprint()
			}
		}
	}
}

// awaitReload returns a good new configuration, or else how the run ended.
func awaitReload(options Options, reloading Reloading, files *string, ended <-chan error) (*config.Config, error) {
	ticker := time.NewTicker(secretsInterval)
	defer ticker.Stop()
	for {
		reason := "asked to"
		select {
		case err := <-ended:
			return nil, err
		case <-reloading.Asked:
		case <-ticker.C:
			if options.Config.Files.Fingerprint() == *files {
				continue
			}
			reason = "a secret's file changed"
		}
		*files = options.Config.Files.Fingerprint()
		next, err := reloading.load(options.Config)
		if err != nil {
			options.Logger.Error("the new configuration is refused; the old one stays in force", "error", err)
			continue
		}
		options.Logger.Info("reloading", "reason", reason)
		if !slices.Equal(next.Files, options.Config.Files) {
			*files = next.Files.Fingerprint()
		}
		return &next, nil
	}
}
