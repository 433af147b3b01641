// Package doctor tries all that the daemon needs, and says what is missing.
//
// What a refusal means is known to each source and sender, in its probe. This
// package runs them side by side, bounds the time that they take, and prints
// their answers. One that fails stops no other.
package doctor

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/charmbracelet/lipgloss"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/internal/daemon"
	"github.com/watcherd/watcherd/internal/providers"
	"github.com/watcherd/watcherd/model"
)

// Options configure [Run].
type Options struct {
	Config config.Config
	// Timeout bounds each probe.
	Timeout time.Duration
	Logger  *slog.Logger
}

// Run calls tell with each check, in the order of the configuration, and returns how many failed.
func Run(ctx context.Context, options Options, tell func(model.Check) error) (failed int, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, options.Timeout, fmt.Errorf("no answer within %s", options.Timeout))
	defer cancel()
	probes := append([]providers.Probe{func(context.Context) []model.Check { return review(options.Config) }}, daemon.Probes(options.Config, options.Logger)...)
	probes = append(probes, func(ctx context.Context) []model.Check { return probeMatchers(ctx, options.Config) })
	answers := make([]chan []model.Check, len(probes))
	for i, probe := range probes {
		answers[i] = make(chan []model.Check, 1)
		go func() { answers[i] <- probe(ctx) }()
	}
	for _, answer := range answers {
		for _, check := range <-answer {
			if check.Result == model.CheckFailed {
				failed++
			}
			if err := tell(check); err != nil {
				return failed, err
			}
		}
	}
	return failed, nil
}

// review looks for what is valid and yet of no use.
func review(c config.Config) []model.Check {
	check := model.Check{Subject: "configuration", What: "keys"}
	checks := []model.Check{check.Passed("all are valid")}
	for _, warning := range c.Warnings {
		checks = append(checks, check.Warned(warning.String(), "watcherd kinds"))
	}
	if !providers.Any(c.Sources) {
		check.What = "sources"
		checks = append(checks, check.Failed("there is none, so nothing is watched", "Add a cluster or a subscription under sources."))
	}
	if len(c.Notify.All()) == 0 {
		check.What = "destinations"
		checks = append(checks, check.Warned("there is none, so findings go only to standard output and the API", "Add notify.slack or notify.nats."))
	}
	return checks
}

// Print writes one check for a person, in colour if out is a terminal and NO_COLOR is not set.
func Print(out io.Writer, check model.Check) error {
	colour := map[model.CheckResult]lipgloss.Color{model.CheckOK: "2", model.CheckWarning: "3", model.CheckFailed: "1"}[check.Result]
	word := lipgloss.NewRenderer(out).NewStyle().Bold(true).Foreground(colour).Render(fmt.Sprintf("%-7s", check.Result))
	text := word + " " + model.Printable(check.Subject+", "+check.What+": "+check.Detail) + "\n"
	if check.Fix != "" {
		text += "    fix " + model.Printable(check.Fix) + "\n"
	}
	_, err := io.WriteString(out, text)
	return err
}
