package gate

import (
	"path/filepath"
	"slices"
	"strings"
)

// Target returns what says where a run deploys, and stays the same from run to run: its scopes,
// its folder, and the flags and variables that choose a place. args are watcherd's, with the command's.
func Target(scopes, args []string, dir string, env func(string) string) []string {
	placeFlags := []string{
		"n", "namespace", "context", "kube-context", "cluster", "subscription", "g", "resource-group", "resource", "l", "selector",
		"chdir", "var-file", "state", "working-dir", "terragrunt-working-dir", "s", "stack", "C", "cwd", "e", "environment", "k", "kustomize",
	}
	// Runners keep the workspace in different places.
	if inside, err := filepath.Rel(env("GITHUB_WORKSPACE"), dir); err == nil {
		dir = inside
	}
	target := append(slices.Sorted(slices.Values(scopes)), dir)
	for _, name := range []string{"TF_WORKSPACE", "PULUMI_STACK", "HELM_NAMESPACE", "ARM_SUBSCRIPTION_ID", "AWS_REGION"} {
		target = append(target, env(name))
	}
	for i, arg := range args {
		flag, value, joined := strings.Cut(arg, "=")
		if !strings.HasPrefix(flag, "-") || !slices.Contains(placeFlags, strings.TrimLeft(flag, "-")) {
			continue
		}
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		target = append(target, value)
	}
	return target
}
