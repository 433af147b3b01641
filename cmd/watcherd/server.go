package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"time"

	"github.com/spf13/cobra"

	"github.com/watcherd/watcherd/internal/client"
	"github.com/watcherd/watcherd/internal/config"
)

// serverFlags name the running daemon that a command is a client of.
type serverFlags struct{ server, tokenFile, caFile string }

func (f *serverFlags) addTo(cmd *cobra.Command) {
	flags := cmd.PersistentFlags()
	flags.StringVar(&f.server, "server", "", "the daemon's `URL` (default $WATCHERD_SERVER, else http://"+config.Default().Listen+")")
	flags.StringVar(&f.tokenFile, "token-file", "", "read the API token from this `file` (default: the token in $WATCHERD_TOKEN)")
	flags.StringVar(&f.caFile, "ca-file", "", "trust the certificates in this `file` (default $WATCHERD_CA_FILE, else the system's)")
}

func (f *serverFlags) client() (*client.Client, error) {
	token := os.Getenv("WATCHERD_TOKEN")
	if f.tokenFile != "" {
		text, err := os.ReadFile(f.tokenFile)
		if err != nil {
			return nil, fmt.Errorf("--token-file: %w", err)
		}
		token = string(text)
	}
	return client.New(client.Options{
		Server: cmp.Or(f.server, os.Getenv("WATCHERD_SERVER"), config.Default().Listen),
		Token:  token, CAFile: cmp.Or(f.caFile, os.Getenv("WATCHERD_CA_FILE")),
	})
}

// run makes a command's RunE. A daemon that does not answer is "could not tell".
func (f *serverFlags) run(work func(*cobra.Command, *client.Client, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		server, err := f.client()
		if err != nil {
			return err
		}
		if err = work(cmd, server, args); errors.Is(err, client.ErrUnreachable) {
			cmd.PrintErrf("watcherd: %v\nIs it running? Name another address with --server or WATCHERD_SERVER.\n", err)
			return exitStatus(exitCouldNotTell)
		}
		return err
	}
}

// complete asks the daemon for a shell's choices, and does not keep the shell waiting.
func (f *serverFlags) complete(list func(context.Context, *client.Client) []cobra.Completion) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), 2*time.Second)
		defer cancel()
		server, err := f.client()
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return list(ctx, server), cobra.ShellCompDirectiveNoFileComp
	}
}

// whoever returns the name given, or else the user's login.
func whoever(given string) string {
	if current, err := user.Current(); given == "" && err == nil {
		return current.Username
	}
	return given
}
