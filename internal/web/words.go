package web

import (
	"cmp"
	"crypto/rand"
	"html/template"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/watcherd/watcherd/internal/render"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/util/armid"
	"github.com/watcherd/watcherd/util/english"
)

// functions are what the templates may call.
func functions(now func() time.Time) template.FuncMap {
	return template.FuncMap{
		"text":        model.Printable,
		"capital":     capital,
		"count":       english.Count,
		"place":       place,
		"provider":    provider,
		"tone":        tone,
		"standing":    standing,
		"outcomeTone": outcomeTone,
		"verdictTone": verdictTone,
		"newID":       func() string { return strings.ToLower(rand.Text()[:12]) },
		"shares":      func(f model.Finding) string { return model.Printable(strings.TrimSpace(f.Shared.String())) },
		"fix":         func(stored string) model.Fix { return model.ParseFix(model.Printable(stored)) },
		"duration":    render.Duration,
		"relative":    func(t time.Time) string { return render.Relative(t, now()) },
		"age":         func(t time.Time) string { return render.Duration(max(now().Sub(t), 0)) },
		"rfc3339":     func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
		"clock":       func(t time.Time) string { return t.UTC().Format("Jan 2, 15:04:05 MST") },
	}
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// place says in a word or two where a resource is.
func place(labels map[string]string) string {
	names := []string{labels[model.LabelCluster], cmp.Or(labels[model.LabelNamespace], labels[model.LabelResourceGroup])}
	return model.Printable(strings.Join(slices.DeleteFunc(names, func(name string) bool { return name == "" }), " / "))
}

// provider says what kind of thing a source's scope is, or nothing if it cannot tell.
func provider(scope string) string {
	if armid.Is(scope) {
		if strings.Contains(scope, "/providers/microsoft.insights/") {
			return "Azure activity log"
		}
		return "Azure subscription"
	}
	scheme, _, _ := strings.Cut(scope, "://")
	return map[string]string{"k8s": "Kubernetes cluster", "aws": "AWS account", "atlas": "Atlas project", "eventhub": "Event hub"}[scheme]
}

// tone names a finding's colour and icon.
func tone(f model.Finding) string {
	switch {
	case f.State == model.Firing:
		return string(f.Severity)
	case f.State == model.Resolved && !render.Recovered(f):
		return "plain"
	}
	return string(f.State)
}

// standing is a finding's severity while it fires, and otherwise its state.
func standing(f model.Finding) string {
	if f.State == model.Firing {
		return string(f.Severity)
	}
	return render.Standing(f)
}
