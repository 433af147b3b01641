package pipeline

import (
	"regexp"
	"strings"

	"github.com/watcherd/watcherd/model"
)

const (
	redacted = "REDACTED"
	// maxKept bounds the errors kept of one run.
	maxKept = 256 << 10
	// maxPasses bounds the search for text that redaction leaves alone. One
	// pass can uncover work for the next, as when it joins wrapped lines.
	maxPasses = 6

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

// Redact returns a report that is fit to store or record, and translates to the
// same result. Its output holds only the errors that name a resource, less
// their tokens, keys, passwords, connection strings, signatures and URL credentials.
func Redact(report Report) Report {
	report.URL = redactURL(report.URL)
	if report.Outcome != model.Failed {
		report.Output = ""
		return report
	}
	touched := resourceIDs(report.Resources)
	output := report.Output[max(len(report.Output)-maxOutput, 0):]
	for range maxPasses {
		if report.Output = keepErrors(output, touched); report.Output == output {
			return report
		}
		output = report.Output
	}
	report.Output = ""
	return report
}

func keepErrors(output string, touched []string) string {
	var kept strings.Builder
	for _, d := range diagnostics(output) {
		d.text, d.address, d.name = redactText(d.text), redactText(d.address), redactText(d.name)
		if block := d.String(); kept.Len()+len(block) <= maxKept && len(d.subjects(touched)) > 0 {
			kept.WriteString(block)
		}
	}
	return kept.String()
}

// redactText takes one line.
func redactText(text string) string {
	for _, whole := range []*regexp.Regexp{privateKey, connection, knownSecret} {
		text = whole.ReplaceAllString(text, redacted)
	}
	text = urlUser.ReplaceAllString(text, "$1")
	for _, afterName := range []*regexp.Regexp{querySecret, authScheme, secretSetting, namedSecret, secretFlag} {
		text = afterName.ReplaceAllString(text, "${1}"+redacted)
	}
	return text
}

// redactURL leaves the path alone, so that the link still works.
func redactURL(address string) string {
	return querySecret.ReplaceAllString(linkUser.ReplaceAllString(address, "$1"), "${1}"+redacted)
}
