package redact

import (
	"io"
	"net/url"
	"strings"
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

func TestMessageLeavesAnErrorReadable(t *testing.T) {
	for _, text := range []string{
		"failed to fetch anonymous token: unexpected status: 401 Unauthorized",
		"repository does not exist or may require authorization: server message: insufficient_scope",
		"references non-existent secret key: DATABASE_URL",
		`MountVolume.SetUp failed for volume "db-password" : secret "db" not found`,
		"DefaultAzureCredential: failed to acquire a token",
		"check the credentials: SignatureDoesNotMatch: it is not that of a known key",
		"cannot read secret: shop/api-tls-2026",
	} {
		if got := Message(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
	for _, text := range []string{
		"bad token: hunter2abc", "password: hunter", "API_KEY: hunter", "client_secret: hunter", "authorization: Basic hunterhunter",
		"postgres://app:hunter@db/shop", `{"token":"hunter"}`, `"password" : "hunter"`, "ghp_hunterhunterhunterhunter",
		`{"msg":"config {\"password\":\"hunter\"}"}`, `msg="connect password=\"a hunter\""`, "password:\thunter", `password   = "hunter"`,
	} {
		if got := Message(text); strings.Contains(got, "hunter") || Message(got) != got {
			t.Errorf("%q became %q, and then %q", text, got, Message(got))
		}
	}
}

func TestLinesDropAPrivateKey(t *testing.T) {
	body := strings.Repeat("MIIE", 16)
	key := []string{"-----BEGIN RSA PRIVATE KEY-----", body, "MIIEab", "-----END RSA PRIVATE KEY-----", "\x1b[31mpanic\x1b[0m"}
	for _, lines := range [][]string{key, key[1:]} {
		if got := strings.Join(Lines(lines), " "); strings.Contains(got, "MIIE") || !strings.HasSuffix(got, " panic") {
			t.Errorf("got %q", got)
		}
	}
}

func TestJSONRedactsOnlyText(t *testing.T) {
	const given = `{"name":"key=a","note":"with pwd=x","error":"pwd=x","message":"{\"message\":\"pwd=x\",\"key\":\"a\"}","n":1}`
	if got, want := string(JSON([]byte(given))), strings.ReplaceAll(given, "pwd=x", "pwd=REDACTED"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
