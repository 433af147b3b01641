package live

import (
	"slices"
	"strings"
)

// arguments are a command's, without the program, and without what follows "--".
type arguments []string

func argumentsOf(command []string) arguments {
	args := command[1:]
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	var split arguments
	for _, arg := range args {
		if rest, ok := strings.CutPrefix(arg, "-Rf"); ok {
			split, arg = append(split, "-R"), "-f"+rest
		}
		split = append(split, arg)
	}
	return split
}

// values returns every value of a flag, in any of its spellings.
func (args arguments) values(long, short string) (found []string) {
	for i, arg := range args {
		switch {
		case (arg == long || arg == short && short != "") && i+1 < len(args):
			found = append(found, args[i+1])
		case strings.HasPrefix(arg, long+"="):
			found = append(found, arg[len(long)+1:])
		case short != "" && len(arg) > len(short) && strings.HasPrefix(arg, short):
			found = append(found, strings.TrimPrefix(arg[len(short):], "="))
		}
	}
	return found
}

// value returns the last of them.
func (args arguments) value(long, short string) string {
	if found := args.values(long, short); len(found) > 0 {
		return found[len(found)-1]
	}
	return ""
}

// on reports whether a flag that needs no value is given, and not turned off.
func (args arguments) on(names ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, value, _ := strings.Cut(arg, "=")
		return slices.Contains(names, name) && value != "false" && value != "none"
	})
}

// word returns the nth argument that is neither a flag nor a flag's value.
func (args arguments) word(n int) string {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case !strings.HasPrefix(arg, "-"):
			if n--; n < 0 {
				return arg
			}
		case takesNext(arg):
			i++
		}
	}
	return ""
}

// takesNext knows the switches that commonly come before kubectl's verb or Helm's release.
func takesNext(flag string) bool {
	attached := strings.Contains(flag, "=") || len(flag) > 2 && flag[1] != '-'
	return !attached && !slices.Contains([]string{
		"-i", "--install", "--atomic", "--rollback-on-failure", "--wait", "--wait-for-jobs", "--create-namespace", "--cleanup-on-fail",
		"--force", "--debug", "--no-hooks", "--reuse-values", "--reset-values", "--dependency-update",
		"--insecure-skip-tls-verify", "--kube-insecure-skip-tls-verify", "--warnings-as-errors",
	}, flag)
}
