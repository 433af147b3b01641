package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/watcherd/watcherd/detectors"
	"github.com/watcherd/watcherd/internal/render"
)

type explanation struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	Doc     string `json:"doc"`
}

func explainCommand(c *common) *cobra.Command {
	var names []string
	for _, detector := range detectors.All() {
		names = append(names, detector.Name)
	}
	return &cobra.Command{
		Use:       "explain [DETECTOR]",
		Short:     "Say what a detector looks for",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && !slices.Contains(names, args[0]) {
				return fmt.Errorf("no detector is called %q; there are %s", args[0], strings.Join(names, ", "))
			}
			for _, detector := range detectors.All() {
				if len(args) == 0 || args[0] == detector.Name {
					if err := explain(cmd.OutOrStdout(), detector, c.json(), len(args) == 1); err != nil {
						return err
					}
				}
			}
			return nil
		},
	}
}

func explain(out io.Writer, d detectors.Detector, asJSON, inFull bool) (err error) {
	switch {
	case asJSON:
		err = render.Line(out, explanation{d.Name, d.Summary, d.Doc})
	case inFull:
		_, err = fmt.Fprintf(out, "%s: %s\n\n%s\n", d.Name, d.Summary, d.Doc)
	default:
		_, err = fmt.Fprintf(out, "%-20s%s\n", d.Name, d.Summary)
	}
	return err
}
