package redact

import (
	"io"
	"net/url"
	"testing"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"pool api has no members":                   "pool api has no members",
		`client_secret = "a b" was refused`:         "client_secret = REDACTED was refused",
		"az login --password hunter2 failed":        "az login --password REDACTED failed",
		"sent Bearer abcdefgh12345":                 "sent Bearer REDACTED",
		"GET https://me:pw@example.com/a?sig=x&b=1": "GET https://example.com/a?sig=REDACTED&b=1",
		"with Server=db;User Id=me;Pwd=x; set":      "with REDACTED set",
		"-----BEGIN PRIVATE KEY----- abc":           "REDACTED",
	} {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestURLKeepsThePath(t *testing.T) {
	const want = "https://ci.example.com/@team/key=1?token=REDACTED&run=7"
	if got := URL("https://me:pw@ci.example.com/@team/key=1?token=abc&run=7"); got != want {
		t.Errorf("got %q", got)
	}
}

func TestRequestErrorDropsTheURL(t *testing.T) {
	for given, want := range map[error]error{
		&url.Error{Op: "Post", URL: "https://example.com/secret", Err: io.EOF}: io.EOF,
		io.EOF: io.EOF,
		nil:    nil,
	} {
		if got := RequestError(given); got != want { //nolint:errorlint // It must be the cause itself, unwrapped.
			t.Errorf("RequestError(%v) = %v", given, got)
		}
	}
}
