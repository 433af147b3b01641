package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/watcherd/watcherd/detectors"
)

const generatedMarker = "<!-- The rest is made from the code by `make docs`. -->\n"

func TestGeneratedDocs(t *testing.T) {
	for page, generated := range map[string]string{"commands.md": commandsPage(rootCommand()), "detectors.md": detectorsPage()} {
		path := filepath.Join("..", "..", "docs", page)
		have, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		written, _, _ := strings.Cut(string(have), generatedMarker)
		want := written + generatedMarker + generated
		if os.Getenv("UPDATE_DOCS") != "" {
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		} else if string(have) != want {
			t.Errorf("docs/%s is stale: run `make docs`", page)
		}
	}
}

func commandsPage(cmd *cobra.Command) string {
	var page strings.Builder
	fmt.Fprintf(&page, "\n## %s\n\n```text\n%s\n\n%s\n", cmd.CommandPath(), cmd.UseLine(), cmp.Or(cmd.Long, cmd.Short))
	for _, section := range []string{cmd.Example, cmd.LocalFlags().FlagUsages()} {
		if section != "" {
			fmt.Fprintf(&page, "\n%s\n", strings.TrimRight(section, "\n"))
		}
	}
	page.WriteString("```\n")
	for _, sub := range cmd.Commands() {
		page.WriteString(commandsPage(sub))
	}
	return page.String()
}

func detectorsPage() string {
	var page strings.Builder
	for _, d := range detectors.All() {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n%s\n", d.Name, d.Summary, d.Doc)
	}
	return page.String()
}
