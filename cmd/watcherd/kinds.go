package main

import (
	"github.com/spf13/cobra"

	"github.com/watcherd/watcherd/internal/catalog"
)

func kindsCommand(c *common) *cobra.Command {
	return &cobra.Command{
		Use:   "kinds",
		Short: "List the kinds that are read, how deeply each is judged, and the permission it needs",
		Long: `Lists the kinds that watcherd reads. One whose depth is "translator" is judged, and NAME is what
findings and "watch" filters call it. One whose depth is "evidence" is read only to judge or
explain others. A kind that is not listed is not judged.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.printer(cmd).KindTable(catalog.All()) },
	}
}
