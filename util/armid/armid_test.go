package armid

import (
	"strings"
	"testing"
)

func TestParts(t *testing.T) {
	for text, want := range map[string][4]string{
		"/SUBSCRIPTIONS/s/resourceGroups/G/PROVIDERS/N.S/a/x/b/y/": {"s", "G", "N.S/a/x/b/y", "N.S/a/b"},
		"/subscriptions/s/resourcegroups/g/other/N.S/a/x":          {"s", "g"},
		"/subscriptions/s/resourcegroups/g":                        {"s", "g"},
		"/subscriptions/s/resourcegroups":                          {"s"},
		"/subscriptions/s/providers/N.S/a/x":                       {"s"},
		"/tenants/t/resourcegroups/g/providers/N.S/a/x":            {},
		"/subscriptions/":                                          {},
		"":                                                         {},
	} {
		id := Split(text)
		if got := [4]string{id.Subscription(), id.Group(), strings.Join(id.Resource(), "/"), Type(id.Resource())}; got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestIs(t *testing.T) {
	for text, want := range map[string]bool{"/Subscriptions/s": true, "/subscriptions": false, "subscriptions/s": false, "k8s://prod": false} {
		if Is(text) != want {
			t.Errorf("Is(%q) = %v", text, !want)
		}
	}
}

func TestJoin(t *testing.T) {
	for want, got := range map[string]string{
		"/subscriptions/s":                                    Join("s", "", ""),
		"/subscriptions/s/resourcegroups/g":                   Join("s", "g", ""),
		"/subscriptions/s/providers/N.S/a":                    Join("s", "", "N.S/a"),
		"/subscriptions/s/resourcegroups/g/providers/N.S/a/x": Join("s", "g", "N.S/a/x"),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
