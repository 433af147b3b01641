package model

import (
	"cmp"
	"net/url"
	"strings"
)

// Who says who made the change, and how: "ann with helm (upgrade)", "kubectl set".
func (a Attribution) Who() string {
	tool := a.Actor
	// These are the names of kubectl's field managers.
	if command, ok := strings.CutPrefix(tool, "kubectl-"); ok && !strings.Contains(command, "@") {
		tool = "kubectl " + strings.TrimPrefix(command, "client-side-")
	}
	who := cmp.Or(tool, a.TriggeredBy, "someone unknown")
	if a.TriggeredBy != "" && a.Actor != "" && a.TriggeredBy != a.Actor {
		who = a.TriggeredBy + " with " + tool
	}
	// Azure's operations begin with the provider and every parent's type.
	switch parts := strings.Split(strings.TrimSuffix(a.Operation, "/action"), "/"); {
	case len(parts) > 1:
		return who + " (" + parts[len(parts)-1] + " of " + parts[len(parts)-2] + ")"
	case a.Operation != "" && a.Operation != "update" && a.Operation != "apply" && a.Operation != DeployOperation:
		return who + " (" + a.Operation + ")"
	}
	return who
}

// Result says what the tool or provider made of the change, if it has ended.
func (a Attribution) Result() string {
	return map[Status]string{Succeeded: "it reported success", Failed: "it reported failure", Canceled: "it was cancelled"}[a.Reported]
}

// ShortCommit is the commit as people quote it.
func (a Attribution) ShortCommit() string {
	return strings.ToValidUTF8(a.Commit[:min(len(a.Commit), 12)], "")
}

// CommitURL is the commit's page, in the form that GitHub, GitLab, Gitea and Azure Repos share. It is empty if the repository has no web address.
func (a Attribution) CommitURL() string {
	if a.Commit == "" || !strings.HasPrefix(a.Source, "https://") {
		return ""
	}
	return strings.TrimSuffix(strings.TrimSuffix(a.Source, "/"), ".git") + "/commit/" + url.PathEscape(a.Commit)
}

// Sentence says all that in one line: "by ann with helm at 2026-03-02 10:00:05 UTC, commit 1a2b3c4d5e6f; it reported success".
func (a Attribution) Sentence() string {
	sentence := "by " + a.Who()
	if !a.Time.IsZero() {
		sentence += " at " + a.Time.UTC().Format("2006-01-02 15:04:05 UTC")
	}
	if a.Commit != "" {
		sentence += ", commit " + a.ShortCommit()
	}
	return strings.TrimSuffix(sentence+"; "+a.Result(), "; ")
}
