package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/watcherd/watcherd/internal/gate"
	"github.com/watcherd/watcherd/internal/gate/live"
	"github.com/watcherd/watcherd/internal/gate/report"
	"github.com/watcherd/watcherd/sources/kubernetes"
)

// liveFlags name the live sources, and what in them is judged.
type liveFlags struct {
	config  string
	request live.Request
	timeout time.Duration
}

func addLiveFlags(cmd *cobra.Command) *liveFlags {
	f := &liveFlags{}
	flags, r := cmd.Flags(), &f.request
	flags.StringVarP(&f.config, "config", "c", "", "take sources, credentials and filters from this `file`")
	flags.StringVar(&r.Kubeconfig, "kubeconfig", "", "the kubeconfig `file` (default: the one that kubectl would use)")
	flags.StringVar(&r.Context, "context", "", "the kubeconfig context (default: the current one)")
	flags.StringSliceVarP(&r.Namespaces, "namespace", "n", nil, "judge all that is in this `namespace`")
	flags.BoolVarP(&r.AllNamespaces, "all-namespaces", "A", false, "judge the whole cluster")
	flags.StringVarP(&r.Selector, "selector", "l", "", "in those namespaces, judge only what has these `labels`")
	flags.StringSliceVar(&r.Subscriptions, "subscription", nil, "judge all that is in the Azure subscription with this `id`")
	flags.StringSliceVarP(&r.ResourceGroups, "resource-group", "g", nil, "in that subscription, judge only this resource `group`")
	flags.StringArrayVar(&r.Resources, "resource", nil, "judge this resource, which must exist: an `id` as findings give it, or KIND/NAME")
	flags.BoolVar(&r.NoHelm, "no-helm", false, "do not read the metadata of Helm's release Secrets")
	flags.DurationVar(&f.timeout, "timeout", 10*time.Minute, "how long to wait for the live sources to give a verdict")
	return f
}

// open returns the options that verify and check share, and notes for the result.
func (f *liveFlags) open(cmd *cobra.Command, c *common) (gate.Options, []string, error) {
	if f.timeout <= 0 {
		return gate.Options{}, nil, errors.New("--timeout must be more than 0")
	}
	// An unset variable in a pipeline must not turn the gate on a default, which may well be healthy.
	for _, name := range []string{"config", "kubeconfig", "context", "namespace", "selector", "subscription", "resource-group"} {
		if flag := cmd.Flags().Lookup(name); flag.Changed && strings.Trim(flag.Value.String(), "[]") == "" {
			return gate.Options{}, nil, fmt.Errorf("--%s is empty; is a variable not set?", name)
		}
	}
	request := f.request
	request.Env = os.Getenv
	var err error
	if request.Config, err = loadConfig(f.config); err != nil {
		return gate.Options{}, nil, err
	}
	c.logWarnings(request.Config)
	// The verdict says all that the sources would log, and their lines would break up the progress.
	logger := slog.New(slog.DiscardHandler)
	if cmd.Flags().Changed("log-level") {
		logger = c.logger
	}
	kubernetes.RouteLibraryLogs(logger)
	ctx, cancel := context.WithTimeout(cmd.Context(), f.timeout)
	defer cancel()
	options, notes, err := live.Open(ctx, request, logger)
	if errors.Is(err, kubernetes.ErrNoCluster) {
		err = fmt.Errorf("%w\nName one with --kubeconfig, or name an Azure subscription with --subscription", err)
	}
	options.Timeout, options.Now = f.timeout, time.Now
	return options, notes, err
}

// checkLive judges one complete read of the live sources.
func checkLive(cmd *cobra.Command, c *common, flags *liveFlags) error {
	flags.request.Everything = true
	options, notes, err := flags.open(cmd, c)
	if err != nil {
		return err
	}
	result := gate.Check(cmd.Context(), options)
	result.Notes = append(notes, result.Notes...)
	if err := printResult(cmd, c, result); err != nil {
		return err
	}
	return statusOf(result)
}

// forPeople is where text goes: with -o json, standard output holds findings and nothing else.
func forPeople(cmd *cobra.Command, c *common) io.Writer {
	if c.json() {
		return cmd.ErrOrStderr()
	}
	return cmd.OutOrStdout()
}

func printResult(cmd *cobra.Command, c *common, result gate.Result) error {
	if c.json() {
		if err := c.printer(cmd).Findings(result.Findings); err != nil {
			return err
		}
	}
	return report.Text(forPeople(cmd, c), result)
}

func statusOf(result gate.Result) error {
	switch {
	case result.CommandFailed():
		return exitStatus(result.Run.Status)
	case result.Outcome == gate.Failed:
		return exitStatus(exitFault)
	case result.Outcome == gate.Passed:
		return nil
	}
	return exitStatus(exitCouldNotTell)
}
