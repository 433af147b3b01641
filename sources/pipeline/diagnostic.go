package pipeline

import (
	"encoding/json"
	"regexp"
	"strings"
)

const (
	maxDiagnostics = 500
	maxDiagnostic  = 128 << 10
)

// diagnostic is one error in a tool's output.
type diagnostic struct {
	// text is on one line, without the tool's decoration.
	text string
	// address is the Terraform resource that the error is about.
	address string
	// token and name are the type and name of the Pulumi resource that it is about.
	token, name string
}

// String writes the error so that [diagnostics] reads it back.
func (d diagnostic) String() string {
	block := "Error: " + d.text + "\n"
	if d.token != "" {
		block = d.token + " (" + d.name + "):\n" + block
	}
	if d.address != "" {
		block += "with " + d.address + ",\n"
	}
	return "╷\n" + block + "╵\n"
}

var (
	colour = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
	// margin is what CI systems, Terragrunt and Terraform put before a line.
	margin  = regexp.MustCompile(`^(?:\s|[│|]|\[?\d{4}-\d\d-\d\dT[\d:.]+Z\]?|##\[error\]|::error::|[\d:.]{8,} (?:STDERR|STDOUT|ERROR) +(?:\[\S+\] )?\w+:)+`)
	escaped = regexp.MustCompile(`\\+(?:["']|u002[27]|r\\+n|n\s)`)

	errorStart = regexp.MustCompile(`^(?:Error|ERROR|error) ?:\s*`)
	// bareError is ARM's error with no word before it, as JSON or as az words it.
	bareError = regexp.MustCompile(`^(?:\{ ?"(?:status|error|code)"|\([A-Z]\w+\) )`)
	// otherOutput is what tools print between errors.
	otherOutput = regexp.MustCompile(`^(?:[╷╵]|(?i:warning):|(?:Outputs|Resources|Diagnostics|Duration|Plan):|##\[|\S+: (?:Still |Creat|Modif|Destr|Refreshing|Reading|Read complete).*(?:\.\.\.|complete after))`)

	terraformAddress = regexp.MustCompile(`^with ([\w-]+\.\S.*?)(?: +\([^()]*\))?,$`)
	// terraformApplying is how Terraform's own errors about a provider name the resource.
	terraformApplying = regexp.MustCompile(`When applying changes to ([\w-]+\.\S.*?), provider `)
	terraformSource   = regexp.MustCompile(`^(?:on \S.* line \d+(?:,.*)?:$|\d+:(?: |$)|├─)`)
	terraformBlock    = regexp.MustCompile(`, in (resource|data) "([\w-]+)" "([\w-]+)":$`)
	pulumiResource    = regexp.MustCompile(`^([\w-]+:[\w./-]+:\w+) \((.+)\):?$`)
	pulumiDelete      = regexp.MustCompile(`([\w-]+:[\w./-]+:\w+) +(\S+) +\*\*deleting failed\*\*`)
)

// diagnostics splits a tool's output into its errors. Output that marks none is taken as one.
func diagnostics(output string) []diagnostic {
	s := splitter{deleting: map[string]bool{}}
	output = strings.ToValidUTF8(colour.ReplaceAllString(output, ""), "")
	for line := range strings.Lines(output) {
		s.read(oneLine(margin.ReplaceAllString(line, "")))
	}
	s.finish()
	if !s.marked && len(s.unmarked) > 0 {
		s.current, s.lines, s.open = diagnostic{}, s.unmarked, true
		s.finish()
	}
	return s.found
}

type splitter struct {
	found []diagnostic
	// current and lines are the error being read, if one is open.
	current diagnostic
	lines   []string
	open    bool
	// marked is set once any line has begun an error. Until then, lines gather in unmarked.
	marked   bool
	unmarked []string
	// deleting holds the Pulumi resources whose delete failed, which their errors do not say.
	deleting map[string]bool
}

func (s *splitter) read(line string) {
	if start := errorStart.FindString(line); start != "" {
		s.begin(line[len(start):])
		return
	}
	if strings.HasPrefix(line, `{"@level"`) {
		s.readTerraformJSON(line)
		return
	}
	if m := pulumiResource.FindStringSubmatch(line); m != nil {
		s.finish()
		s.current = diagnostic{token: m[1], name: m[2]}
		return
	}
	if m := pulumiDelete.FindStringSubmatch(line); m != nil {
		s.deleting[m[1]+" "+m[2]] = true
		return
	}
	switch {
	case line == "":
	case otherOutput.MatchString(line):
		s.finish()
		if line == "╵" {
			s.current = diagnostic{}
		}
	case !s.open && bareError.MatchString(line):
		s.begin(line)
	case !s.open:
		s.unmarked = append(s.unmarked, line)
	case terraformAddress.MatchString(line):
		s.current.address = terraformAddress.FindStringSubmatch(line)[1]
	case terraformSource.MatchString(line):
		// Before version 0.15, only this line named the resource.
		if m := terraformBlock.FindStringSubmatch(line); m != nil && s.current.address == "" {
			s.current.address = strings.TrimPrefix(m[1]+"."+m[2]+"."+m[3], "resource.")
		}
	default:
		s.lines = append(s.lines, line)
	}
}

func (s *splitter) readTerraformJSON(line string) {
	var message struct {
		Diagnostic struct{ Severity, Summary, Detail, Address string }
	}
	s.marked = true
	if json.Unmarshal([]byte(line), &message) != nil || message.Diagnostic.Severity != "error" {
		return
	}
	s.begin(oneLine(message.Diagnostic.Summary + " " + message.Diagnostic.Detail))
	s.current.address = oneLine(message.Diagnostic.Address)
	s.finish()
}

func (s *splitter) begin(line string) {
	s.finish()
	s.lines, s.open, s.marked = []string{line}, true, true
}

func (s *splitter) finish() {
	if s.open && len(s.found) < maxDiagnostics && !s.deleting[s.current.token+" "+s.current.name] {
		s.current.text = flatten(s.lines)
		if m := terraformApplying.FindStringSubmatch(s.current.text); m != nil && s.current.address == "" {
			s.current.address = m[1]
		}
		s.found = append(s.found, s.current)
	}
	s.current.address, s.lines, s.open = "", nil, false
}

// flatten joins wrapped lines, and opens the JSON that ARM nests inside strings.
func flatten(lines []string) string {
	text := strings.Join(lines, " ")
	text = strings.ToValidUTF8(text[:min(len(text), maxDiagnostic)], "")
	text = escaped.ReplaceAllStringFunc(text, func(escape string) string {
		switch strings.TrimLeft(escape, `\`) {
		case `"`, "u0022":
			return `"`
		case "'", "u0027":
			return "'"
		}
		return " "
	})
	return strings.Join(strings.Fields(text), " ")
}
