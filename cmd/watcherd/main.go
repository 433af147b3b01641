// Command watcherd tells you when a deploy said it worked and did not.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/internal/render"
)

// The exit statuses, beside 0.
const (
	exitFault        = 1
	exitBadUsage     = 2
	exitCouldNotTell = 3
)

// exitStatus is the error of a command that has said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() { os.Exit(execute()) }

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	return reportError(os.Stderr, rootCommand().ExecuteContext(ctx))
}

// reportError says what a command's error still has to say, and returns the exit status.
func reportError(out io.Writer, err error) int {
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	} else if err != nil {
		fmt.Fprintln(out, "watcherd:", err)
		return exitBadUsage
	}
	return 0
}

// common holds the flags that every command has.
type common struct {
	output    string
	logLevel  string
	logFormat string
	logger    *slog.Logger
}

func rootCommand() *cobra.Command {
	c := &common{}
	root := &cobra.Command{
		Use:   "watcherd",
		Short: "The deploy said it worked. Did it?",
		Long: `watcherd reads back what is really in Kubernetes and Azure after each change, and tells
you once, with the cause, the change behind it and the fix. Start with: watcherd demo`,
		SilenceUsage:      true,
		SilenceErrors:     true,
		Version:           version().Version,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return c.prepare(cmd) },
	}
	flags := root.PersistentFlags()
	flags.StringVarP(&c.output, "output", "o", string(render.Text), "text, or json for JSON Lines")
	flags.StringVar(&c.logLevel, "log-level", "info", "debug, info, warn or error")
	flags.StringVar(&c.logFormat, "log-format", "text", "text or json; logs go to standard error")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(
		runCommand(c),
		demoCommand(c),
		replayCommand(c),
		checkCommand(c),
		changesCommand(c),
		verifyCommand(c),
		doctorCommand(c),
		findingsCommand(c),
		rolloutsCommand(c),
		whyCommand(c),
		silencesCommand(c),
		explainCommand(c),
		kindsCommand(c),
		backupCommand(c),
		versionCommand(c),
	)
	return root
}

func (c *common) prepare(cmd *cobra.Command) error {
	if format := render.Format(c.output); format != render.Text && format != render.JSON {
		return fmt.Errorf("--output is text or json, not %q", c.output)
	}
	return c.logTo(cmd.ErrOrStderr())
}

func (c *common) logTo(out io.Writer) error {
	var level slog.Level
	if level.UnmarshalText([]byte(c.logLevel)) != nil {
		return fmt.Errorf("--log-level is debug, info, warn or error, not %q", c.logLevel)
	}
	options := &slog.HandlerOptions{Level: level}
	switch c.logFormat {
	case "text":
		c.logger = slog.New(slog.NewTextHandler(out, options))
	case "json":
		c.logger = slog.New(slog.NewJSONHandler(out, options))
	default:
		return errors.New("--log-format is text or json")
	}
	return nil
}

func (c *common) json() bool { return render.Format(c.output) == render.JSON }

func (c *common) printer(cmd *cobra.Command) *render.Printer {
	return render.New(cmd.OutOrStdout(), render.Format(c.output))
}

// printLine prints the value with -o json, and otherwise the text.
func printLine[T any](cmd *cobra.Command, c *common, value T, text string) error {
	if c.json() {
		return render.Line(cmd.OutOrStdout(), value)
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), text)
	return err
}

// loadConfig returns the defaults when there is no file.
func loadConfig(path string) (config.Config, error) {
	if path == "" {
		return config.Default(), nil
	}
	return config.Load(path, os.LookupEnv)
}

func (c *common) logWarnings(cfg config.Config) {
	for _, warning := range cfg.Warnings {
		c.logger.Warn("a kind in the configuration matches nothing", "where", warning.Where, "problem", warning.Problem)
	}
}
