package live

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/internal/gate"
	"github.com/watcherd/watcherd/sources/kubernetes"
)

var helmName = regexp.MustCompile(`(?m)^NAME: (\S+)\r?\nLAST DEPLOYED: `)

func helmWrites(args arguments) bool {
	return !args.on("--dry-run") && slices.Contains([]string{"install", "upgrade", "rollback"}, args.word(0))
}

// helmObjects asks Helm for the release's manifest and hooks, which works wherever it keeps them.
func (t *tracker) helmObjects(ctx context.Context, run gate.Run) (objects []applied, err error) {
	if match := helmName.FindStringSubmatch(run.Output); match != nil {
		t.release = match[1]
	} else {
		t.release = t.args.word(1)
	}
	connection := []string{"--namespace", t.namespace}
	for i, arg := range t.args {
		if strings.HasPrefix(arg, "--kube") {
			if connection = append(connection, arg); takesNext(arg) && i+1 < len(t.args) {
				connection = append(connection, t.args[i+1])
			}
		}
	}
	for _, part := range []string{"manifest", "hooks"} {
		text, err := t.ask(ctx, slices.Concat([]string{"get", part, t.release}, connection)...)
		if err != nil {
			return nil, err
		}
		manifests, err := kubernetes.ParseManifests(text)
		if err != nil {
			return nil, err
		}
		for _, m := range manifests {
			if m.Namespace = cmp.Or(m.Namespace, t.namespace); m.Name != "" {
				objects = append(objects, applied{Object: m, hook: part == "hooks"})
			}
		}
	}
	return objects, nil
}
