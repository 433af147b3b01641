package gate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/sources/kubernetes/translate"
)

// KubectlLine is kubectl's word on one object. Kind is in lower case.
type KubectlLine struct {
	Group, Kind, Name          string
	Deleted, Unchanged, DryRun bool
	// Bare is set if it is only a name, as with --output=name.
	Bare bool
}

var kubectlLine = regexp.MustCompile(`(?m)^([a-z][a-z0-9]*)(?:\.([a-z0-9.-]+))?(?:/| ")([^\s/"]+)"?(?:\r?$| (` +
	`created|configured|unchanged|serverside-applied|replaced|patched|scaled|restarted|paused|resumed|rolled back|skipped rollback|` +
	`(?:not |un)?labeled|annotated|exposed|autoscaled|pruned|(?:force )?deleted|[\w ]+ updated)\b(.*))`)

// KubectlLines finds those in a command's output.
func KubectlLines(output string) (lines []KubectlLine) {
	for _, match := range kubectlLine.FindAllStringSubmatch(output, -1) {
		verb := match[4]
		lines = append(lines, KubectlLine{
			Kind: match[1], Group: match[2], Name: match[3], Bare: verb == "",
			Deleted: verb == "pruned" || strings.HasSuffix(verb, "deleted"), Unchanged: verb == "unchanged", DryRun: strings.Contains(match[5], "dry run"),
		})
	}
	return lines
}

// WorkloadKinds returns the judged kinds of the apps group, in lower case.
func WorkloadKinds() (kinds []string) {
	for _, k := range translate.Kinds() {
		if name := k.Describe().Name; k.Group() == "apps" && name != "" {
			kinds = append(kinds, strings.ToLower(name))
		}
	}
	return kinds
}

// unjudgedNote is for what a script's kubectl applied, and no resource stands for.
func unjudgedNote(keys []string) string {
	note := "applied, and not judged: " + some(keys, mostKindsNamed)
	if slices.ContainsFunc(keys, func(key string) bool {
		return strings.HasPrefix(key, "configmap/") || strings.HasPrefix(key, "secret/")
	}) {
		note += "; running pods may not have read a changed ConfigMap or Secret until they restart"
	}
	return note
}

// key is the line's object as the end of its id: "deployment/api", "certificate.cert-manager.io/api".
func (l KubectlLine) key(catalog []*translate.Kind) string {
	kind := l.Kind
	for _, k := range catalog {
		if strings.EqualFold(k.Name, kind) && k.Group() == l.Group {
			kind = k.Name
		}
	}
	return strings.ToLower(translate.KindKey(l.Group+"/v1", kind)) + "/" + l.Name
}
