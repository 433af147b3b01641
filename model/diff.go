package model

import (
	"cmp"
	"slices"
	"strings"
)

// Diff lists how one version differs from another.
type Diff []FieldChange

// FieldChange is one difference. A field whose value may be secret has neither From nor To.
type FieldChange struct {
	Field string `json:"field"`
	From  string `json:"from,omitempty"`
	To    string `json:"to,omitempty"`
}

func (c FieldChange) String() string {
	if c.From == "" && c.To == "" {
		return c.Field + " changed"
	}
	return c.Field + ": " + cmp.Or(c.From, "(none)") + " → " + cmp.Or(c.To, "(none)")
}

// Equal reports whether both list the same. Either may be nil.
func (d *Diff) Equal(other *Diff) bool {
	return d == other || d != nil && other != nil && slices.Equal(*d, *other)
}

// String has a line for each difference. It is empty for nil.
func (d *Diff) String() string {
	if d == nil {
		return ""
	}
	lines := make([]string, len(*d))
	for i, change := range *d {
		lines[i] = change.String()
	}
	return strings.Join(lines, "\n")
}
