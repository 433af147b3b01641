package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/internal/gate"
	"github.com/watcherd/watcherd/sources/kubernetes"
)

// kubectlWrites reports whether kubectl is to write, and to list what it wrote.
func kubectlWrites(args arguments) bool {
	verb := args.word(0)
	if verb == "rollout" {
		verb = args.word(1)
	}
	return !args.on("--dry-run", "--local", "--all-namespaces", "-A", "--edit", "--interactive", "-i", "-it", "--stdin") && slices.Contains([]string{
		"apply", "create", "replace", "patch", "set", "scale", "label", "annotate", "expose", "autoscale", "delete", "restart", "undo", "pause", "resume",
	}, verb)
}

// kubectlObjects goes by what kubectl printed. That has no namespaces, so those come from the manifests.
func (t *tracker) kubectlObjects(ctx context.Context, run gate.Run) (objects []applied, err error) {
	lines, deleting := gate.KubectlLines(run.Output), t.args.word(0) == "delete"
	var manifests []kubernetes.Object
	// kubectl refuses a manifest that is at odds with --namespace. With --output it may print no lines.
	silent := len(lines) == 0 && run.Status == 0 && t.args.value("--selector", "-l") == ""
	if silent || t.args.value("--namespace", "-n") == "" {
		if manifests, err = t.manifests(ctx, run); err != nil {
			return nil, err
		}
	}
	for _, m := range manifests {
		if silent && m.Name != "" {
			lines = append(lines, gate.KubectlLine{Group: m.Group, Kind: m.Kind, Name: m.Name})
		}
	}
	for _, line := range lines {
		var namespaces []string
		for _, m := range manifests {
			named := m.Name == line.Name || m.Name == "" && strings.HasPrefix(line.Name, m.GenerateName)
			if named && m.Group == line.Group && strings.EqualFold(m.Kind, line.Kind) {
				namespaces = append(namespaces, m.Namespace)
			}
		}
		if len(namespaces) == 0 {
			namespaces = []string{""}
		}
		for _, namespace := range namespaces {
			object := kubernetes.Object{Group: line.Group, Kind: line.Kind, Namespace: cmp.Or(namespace, t.namespace), Name: line.Name}
			objects = append(objects, applied{Object: object, deleted: deleting || line.Deleted, unchanged: line.Unchanged})
		}
	}
	return objects, nil
}

func (t *tracker) manifests(ctx context.Context, run gate.Run) (objects []kubernetes.Object, err error) {
	add := func(text []byte, err error) error {
		if err != nil {
			return err
		}
		more, err := kubernetes.ParseManifests(text)
		objects = append(objects, more...)
		return err
	}
	if directory := t.args.value("--kustomize", "-k"); directory != "" {
		err = add(t.ask(ctx, "kustomize", directory))
	}
	for _, list := range t.args.values("--filename", "-f") {
		for name := range strings.SplitSeq(list, ",") {
			switch {
			case name == "-" && run.Input != nil:
				err = errors.Join(err, add(run.Input, nil))
			case name == "-", strings.Contains(name, "://"):
				return nil, errors.New("its manifests cannot be read again; give kubectl --namespace")
			default:
				err = errors.Join(err, walk(name, t.args.on("--recursive", "-R"), func(path string) error { return add(os.ReadFile(path)) }))
			}
		}
	}
	return objects, err
}

// walk visits the files that kubectl reads for one --filename, which may be a pattern.
func walk(pattern string, recursive bool, visit func(path string) error) error {
	roots, _ := filepath.Glob(pattern)
	if len(roots) == 0 {
		roots = []string{pattern}
	}
	for _, root := range roots {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && (recursive || path == root):
				return nil
			case entry.IsDir():
				return fs.SkipDir
			case path != root && !slices.Contains([]string{".json", ".yaml", ".yml"}, filepath.Ext(path)):
				return nil
			}
			if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
				return fmt.Errorf("%s cannot be read again; give kubectl --namespace", path)
			}
			return visit(path)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
