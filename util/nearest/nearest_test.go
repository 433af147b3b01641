package nearest

import "testing"

func TestName(t *testing.T) {
	valid := []string{"url", "subscriptions", "StatefulSet", "DaemonSet", "cloud"}
	for typed, want := range map[string]string{
		"statefullset": "StatefulSet", "DEAMONSET": "DaemonSet", "subscript": "subscriptions", "server_url": "url", "clod": "cloud",
	} {
		if got := Name(typed, valid); got != want {
			t.Errorf("Name(%q) = %q, want %q", typed, got, want)
		}
	}
	if got := Name("a", nil); got != "" {
		t.Errorf("with no valid names: %q", got)
	}
}
