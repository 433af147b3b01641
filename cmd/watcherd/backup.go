package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/watcherd/watcherd/store"
)

func backupCommand(c *common) *cobra.Command {
	var configFile, from string
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy a SQLite store, even while the daemon runs",
		Long: `Writes a consistent copy of the store to FILE, which must not exist. To restore, stop the daemon
and start it on the copy. With - for FILE, the copy goes to standard output. For PostgreSQL, use pg_dump.`,
		Example: `  watcherd backup monday.db
  watcherd backup /backups/monday.db --config watcherd.yaml`,
		Args: cobra.MatchAll(needs("the file to write, or - for standard output"), cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := loadConfig(configFile)
			if err != nil {
				return err
			}
			from, to := cmp.Or(from, string(cfg.Store)), args[0]
			if to == "-" {
				return streamBackup(cmd.Context(), from, cmd.OutOrStdout())
			}
			if err := store.Backup(cmd.Context(), from, to); err != nil {
				return err
			}
			return printLine(cmd, c, map[string]string{"store": from, "backup": to}, "Copied "+from+" to "+to)
		},
	}
	cmd.Flags().StringVarP(&configFile, "config", "c", "", "the configuration `file` that names the store")
	cmd.Flags().StringVar(&from, "store", "", "the SQLite `file` (default: watcherd.db)")
	cmd.MarkFlagsMutuallyExclusive("config", "store")
	return cmd
}

// streamBackup gets a copy out of a container that has no tar for `kubectl cp`.
func streamBackup(ctx context.Context, from string, out io.Writer) error {
	dir, err := os.MkdirTemp("", "watcherd-backup-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "copy.db")
	if err := store.Backup(ctx, from, path); err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(out, file)
	return err
}
