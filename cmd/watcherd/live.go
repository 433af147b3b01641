package main

import (
	"errors"

	"github.com/spf13/cobra"
)

// liveFlags name the live sources, and what in them is judged.
type liveFlags struct {
	config string
}

func addLiveFlags(cmd *cobra.Command) *liveFlags {
	f := &liveFlags{}
	cmd.Flags().StringVarP(&f.config, "config", "c", "", "the configuration `file`")
	return f
}

func checkLive(_ *cobra.Command, _ *common, _ *liveFlags) error {
	return errors.New("check needs at least one file")
}
