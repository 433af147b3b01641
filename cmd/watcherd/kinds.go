package main

import (
	"github.com/spf13/cobra"

	"github.com/watcherd/watcherd/internal/catalog"
)

func kindsCommand(c *common) *cobra.Command {
	return &cobra.Command{
		Use:   "kinds",
		Short: "List the kinds that are read, how deeply each is judged, and the permission it needs",
		Long: `Lists the catalog. NAME is what findings and "watch" filters call a kind. Its depth is "translator"
if it is judged with the objects that it depends on, "rule" or "convention" if by its own status,
and "evidence" if it is read only to judge or explain others. A custom kind that is not listed is
judged by the convention, where it may be read.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.printer(cmd).KindTable(catalog.All()) },
	}
}
