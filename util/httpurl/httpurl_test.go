package httpurl

import "testing"

func TestValid(t *testing.T) {
	for text, want := range map[string]bool{
		"http://example.com": true, "HTTPS://user:pw@example.com:8443/a?b#c": true, "http://[::1]:80": true,
		"": false, "example.com": false, "//example.com": false, "https://": false, "https:///path": false,
		"ftp://example.com": false, "javascript:alert(1)": false, "http://a b": false, "http://example.com/\n": false,
	} {
		if got := Valid(text); got != want {
			t.Errorf("Valid(%q) = %v", text, got)
		}
	}
}

func TestParseGivesTheParts(t *testing.T) {
	if u, ok := Parse("HTTPS://me@example.com/a"); !ok || u.Scheme != "https" || u.User.Username() != "me" {
		t.Errorf("got %v, %v", u, ok)
	}
}
