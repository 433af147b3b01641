// Package redact removes secrets from text, URLs and errors.
package redact

import (
	"errors"
	"net/url"
	"regexp"
)

const (
	redacted = "REDACTED"

	secretName = `(?:password|passwd|passphrase|pwd|secret|secret_?value|token|key|credentials?|signature|connection[_ -]?strings?|authorization|cookie)`
	// A value is quoted, or runs to the end of its word.
	secretValue = `(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^\s"',;&]+)`
)

var (
	privateKey    = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)`)
	urlUser       = regexp.MustCompile(`(://)[^\s/"]*@`)
	linkUser      = regexp.MustCompile(`^(\w+://)[^/?#]*@`)
	querySecret   = regexp.MustCompile(`(?i)([?&;#](?:sig|code|sas|auth|jwt|[\w.-]*` + secretName + `)=)[^\s&;"'#]+`)
	authScheme    = regexp.MustCompile(`\b((?i:bearer) |SharedAccessSignature |(?i:authorization)"?[:=] ?"?\w+ )[^\s"',;]{8,}`)
	connection    = regexp.MustCompile(`(?i)\b(?:DefaultEndpointsProtocol|(?:Account|Blob)?Endpoint|Server|Data Source|HostName|InstrumentationKey)=[^\s;"']*;(?:[a-z]+(?: [a-z]+){0,2}=[^\s;"']*;?)+`)
	namedSecret   = regexp.MustCompile(`(?i)((?:^|[^\w/.-])(?:[\w.-]*` + secretName + `\d?|sig)["']? ?(?:=>|[:=]) ?)` + secretValue)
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
	for _, whole := range []*regexp.Regexp{privateKey, connection, knownSecret} {
		text = whole.ReplaceAllString(text, redacted)
	}
	text = urlUser.ReplaceAllString(text, "$1")
	for _, afterName := range []*regexp.Regexp{querySecret, authScheme, secretSetting, namedSecret, secretFlag} {
		text = afterName.ReplaceAllString(text, "${1}"+redacted)
	}
	return text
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
