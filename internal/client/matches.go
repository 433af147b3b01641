package client

import (
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

// Matches applies a query's filters as the daemon does to a list, since the event stream has none.
func Matches(q model.Query, f model.Finding) bool {
	var actor string
	if f.Change != nil {
		actor = f.Change.Actor
	}
	lacks := func(word string) bool { return !strings.Contains(f.SearchText(), word) }
	return (len(q.States) == 0 || slices.Contains(q.States, f.State)) &&
		(q.Detector == "" || strings.EqualFold(q.Detector, f.Detector)) &&
		(q.Severity == "" || q.Severity == f.Severity) &&
		(q.Installation == "" || q.Installation == f.Installation) &&
		(q.Actor == "" || strings.EqualFold(q.Actor, actor)) &&
		strings.HasPrefix(strings.ToLower(f.Resource), strings.ToLower(q.Resource)) &&
		(q.Namespace == "" || model.Glob("k8s://*/"+q.Namespace+"/*/*", f.Resource)) &&
		!f.Since.Before(q.Since) &&
		!slices.ContainsFunc(model.SearchWords(q.Text), lacks)
}
