// Package redact removes secrets from text, URLs and errors.
package redact

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	redacted = "REDACTED"

	secretName = `(?:password|passwd|passphrase|pwd|secret|secret_?value|token|key|credentials?|signature|connection[_ -]?strings?|authorization|cookie)`
	// A value is quoted, also inside another quotation, or runs to the end of its word, less the braces that close an object.
	secretValue = `(?:\\+"[^"]*"|"(?:[^"\\]|\\.)*"|'[^']*'|[^\s"',;&]*[^\s"',;&}])`
)

var (
	privateKey    = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)`)
	urlUser       = regexp.MustCompile(`(://)[^\s/"]*@`)
	linkUser      = regexp.MustCompile(`^(\w+://)[^/?#]*@`)
	querySecret   = regexp.MustCompile(`(?i)([?&;#](?:sig|code|sas|auth|jwt|[\w.-]*` + secretName + `)=)[^\s&;"'#]+`)
	authScheme    = regexp.MustCompile(`\b((?i:bearer) |SharedAccessSignature |(?i:authorization)"?[:=] ?"?\w+ )[^\s"',;]{8,}`)
	connection    = regexp.MustCompile(`(?i)\b(?:DefaultEndpointsProtocol|(?:Account|Blob)?Endpoint|Server|Data Source|HostName|InstrumentationKey)=[^\s;"']*;(?:[a-z]+(?: [a-z]+){0,2}=[^\s;"']*;?)+`)
	namedSecret   = regexp.MustCompile(`(?i)((?:^|[^\w/.-])(?:[\w.-]*` + secretName + `\d?|sig)\\*["']?[ \t]*(?:=>|[:=])[ \t]*)` + secretValue)
	secretSetting = regexp.MustCompile(`(?i)("name": ?"[\w.-]*` + secretName + `", ?"value": ?)` + secretValue)
	secretFlag    = regexp.MustCompile(`(?i)((?:^| )--?[\w-]*` + secretName + ` )` + secretValue)
	// knownSecret matches what is a secret by its look: JWTs, the tokens of
	// GitHub, GitLab, Slack, Pulumi, HCP Terraform, Atlas and Entra, AWS key ids, and base64 keys.
	knownSecret = regexp.MustCompile(`\beyJ[\w-]{8,}\.[\w-]+\.[\w-]*` +
		`|\b(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|mdb_sa_sk_)[\w-]{16,}|\bpul-[0-9a-f]{40}|\w+\.atlasv1\.[\w-]+` +
		`|hooks\.slack\.com/[\w/]+|[\w.~-]{3}\dQ~[\w.~-]{30,}|\bA[KS]IA[A-Z0-9]{16}\b|[A-Za-z0-9+/]{42,}={1,2}`)
)

// Text replaces the tokens, keys, passwords, connection strings and signatures in
// one line of text with REDACTED, and drops the credentials of its URLs.
func Text(text string) string {
	if !mayNameSecret(text) {
		if !hasLongWord(text) {
			return text
		}
		return knownSecret.ReplaceAllString(text, redacted)
	}
	for _, whole := range []*regexp.Regexp{privateKey, connection, knownSecret} {
		text = whole.ReplaceAllString(text, redacted)
	}
	text = urlUser.ReplaceAllString(text, "$1")
	for _, afterName := range []*regexp.Regexp{querySecret, authScheme, secretSetting, namedSecret, secretFlag} {
		text = afterName.ReplaceAllString(text, "${1}"+redacted)
	}
	return text
}

// mayNameSecret spares most text the patterns, which are slow. Each of them but knownSecret needs one of these.
func mayNameSecret(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc([]string{
		"=", "://", "pass", "pwd", "secret", "token", "key", "credential", "sig", "string", "authorization", "cookie", "bearer",
	}, func(hint string) bool { return strings.Contains(text, hint) })
}

func hasLongWord(text string) bool {
	const shortestKnownSecret = 15
	for word := range strings.FieldsSeq(text) {
		if len(word) >= shortestKnownSecret {
			return true
		}
	}
	return false
}

// URL drops the credentials of a URL and replaces the secrets in its query. It
// leaves the path alone, so that the link still works.
func URL(address string) string {
	return querySecret.ReplaceAllString(linkUser.ReplaceAllString(address, "$1"), "${1}"+redacted)
}

// RequestError returns the cause of an HTTP client's error, without the URL that
// the client adds: a webhook's URL is its secret. Other errors, and nil, are unchanged.
func RequestError(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}
