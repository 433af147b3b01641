package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMistakesInRules(t *testing.T) {
	const widget = "rules:\n  - apiVersion: example.com/v1\n    kind: Widget\n"
	for text, want := range map[string]string{
		widget + "    current: status.phase === 'Up'\n":                                 ":4:29: rules[0].current: Syntax error",
		widget + "    current: \"status.phase.nope()\"\n":                               ":4:32: rules[0].current: undeclared reference to 'nope'",
		widget + "    current: >-\n      status.a &&\n      status.b & status.c\n":      ":6:16: rules[0].current: Syntax error",
		widget + "    current: 'true'\n    failed: |\n      status.a &&\n       )\n":    ":7:8: rules[0].failed: Syntax error",
		widget + "    current: size(status)\n":                                          ":4:14: rules[0].current: it gives int",
		widget + "    failed: status.broken\n":                                          "rules[0]: needs current",
		widget + "    current: status.up\n    severity: high\n":                         `:5: rules[0].severity: "high" is not one of`,
		"rules: [{kind: Widget, current: status.up}]":                                   "needs apiVersion",
		"rules: [{type: redis, current: properties.up}]":                                "must be an ARM type",
		"rules: [{apiVersion: a.io/v1, current: a}, {apiVersion: a.io/v2, current: b}]": "rules[1]: would never apply",
		"rules: [{apiVersion: a.io/v1, current: status.?up.orValue(false)}]":            "",
	} {
		path := filepath.Join(t.TempDir(), "watcherd.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := Load(path, func(string) (string, bool) { return "", false })
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", text, err, want)
		}
	}
}
