package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/watcherd/watcherd/detectors"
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
			for _, d := range detectors.All() {
				text := fmt.Sprintf("%-20s%s", d.Name, d.Summary)
				if len(args) == 1 {
					if args[0] != d.Name {
						continue
					}
					text = d.Name + ": " + d.Summary + "\n\n" + d.Doc
				}
				if err := printLine(cmd, c, explanation{d.Name, d.Summary, d.Doc}, text); err != nil {
					return err
				}
			}
			return nil
		},
	}
}
