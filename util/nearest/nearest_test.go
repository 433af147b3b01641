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

func TestDistance(t *testing.T) {
	for pair, want := range map[[2]string]int{{"", "abc"}: 3, {"abc", ""}: 3, {"same", "same"}: 0, {"kitten", "sitting"}: 3, {"ab", "ba"}: 2} {
		if got := distance(pair[0], pair[1]); got != want {
			t.Errorf("distance(%q) = %d, want %d", pair, got, want)
		}
	}
}
