package render

import (
	"cmp"
	"strings"

	"github.com/watcherd/watcherd/model"
)

// KindTable prints a line for each kind of the catalog.
func (p *Printer) KindTable(kinds []model.Kind) error {
	if p.format == JSON {
		return lines(p.out, kinds)
	}
	var rows [][]string
	for _, k := range kinds {
		rows = append(rows, []string{k.Provider, k.Type, cmp.Or(k.Name, "-"), string(k.Depth), strings.Join(k.Permissions, ", ")})
	}
	return p.table([]string{"PROVIDER", "KIND", "NAME", "DEPTH", "PERMISSION"}, rows)
}
