package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/metrics"
	"strconv"
	"strings"
	"testing"
	"time"
)

const exitOverCap = 99

// capped runs watcherd, and ends it once its heap and stacks pass CAP_MIB, or after a minute.
func capped() {
	limit, _ := strconv.ParseUint(os.Getenv("CAP_MIB"), 10, 32)
	go func() {
		used := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
		began := time.Now()
		for range time.Tick(time.Millisecond) {
			metrics.Read(used)
			if mib := (used[0].Value.Uint64() + used[1].Value.Uint64()) >> 20; mib > limit || time.Since(began) > time.Minute {
				fmt.Fprintln(os.Stderr, "over the cap:", mib, "MiB after", time.Since(began))
				os.Exit(exitOverCap)
			}
		}
	}()
	main()
}

func runCapped(t *testing.T, mib int, stdin string, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, errs strings.Builder
	cmd := exec.CommandContext(t.Context(), "capped", args...)
	cmd.Env = append(os.Environ(), "CAP_MIB="+strconv.Itoa(mib))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

func TestWhatPassesALimitIsRefusedUnderACap(t *testing.T) {
	many := strings.Repeat
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, many(" ", 4<<20))
	w.Close()
	gzipBomb := many(packed.String(), 1000)
	aliasBomb := "a0: &a0 {k: v}\n"
	mergeBomb := aliasBomb
	for i := 1; i < 30; i++ {
		previous := many(fmt.Sprintf("*a%d,", i-1), 9)
		aliasBomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, previous)
		mergeBomb += fmt.Sprintf("a%d: &a%[1]d {<<: [%s]}\n", i, previous)
	}
	huge := filepath.Join(t.TempDir(), "huge")
	if os.WriteFile(huge, nil, 0o600) != nil || os.Truncate(huge, 513<<20) != nil {
		t.Fatal("cannot make a sparse file")
	}

	pod := func(containers int) string {
		return `{"kind":"Pod","metadata":{"name":"a"},"spec":{"containers":[` + many("{},", containers) + `{}]}}`
	}
	line := func(scope int, object string) string {
		return fmt.Sprintf(`{"time":"2026-03-02T10:00:00Z","source":"aws","scope":"%d","object":%s}`+"\n", scope, object)
	}
	var scopes strings.Builder
	for i := range 10_001 {
		scopes.WriteString(line(i, "{}"))
	}

	const deep = "nested more than"
	for _, test := range []struct{ command, text, want string }{
		{"check -", gzipBomb, "over 500 times"},
		{"check " + huge, "", "larger than 512 MiB"},
		{"check -", many("[", 1<<20), deep},
		{"check -", `{"kind":"Pod","metadata":` + many("[", 200) + many("]", 200) + "}", deep},
		{"check -", "a: " + many("[", 1<<20), deep},
		{"check -", many("- ", 1<<20), deep},
		{"check -", "a: &a [*a]", deep},
		{"check -", aliasBomb, "aliases stand for more than"},
		{"check -", mergeBomb, "aliases stand for more than"},
		{"check -", "a: [" + many("1,", 2<<20) + "]", "2 million values at most"},
		{"check -", "a: [" + many("1,", 1<<18) + "]", "one for each 8 bytes"},
		{"check -", many("#\n\n", 1<<18), "one for each 8 bytes"},
		{"check -", pod(1 << 18), "more than 100000 items"},
		{"check -", many(pod(5000), 100), "nearly empty objects"},
		{"check -", "a: &a [" + many("{},", 5000) + "]\nitems:\n" + many("- {kind: Pod, metadata: {name: a}, spec: {containers: *a}}\n", 100), "nearly empty objects"},
		{"replay -", line(0, pod(1<<18)), "more than 100000 items"},
		{"replay -", scopes.String(), "more than 10000 scopes"},
		{"changes -", "Time,Operation name,Status,Resource\n" + many(",", 4<<20), "more than 250000 separators"},
		{"changes -", `{"tables":[{"rows":[` + many("[],", 300_000) + `[]],"columns":[]}]}`, "300001 parts of the log"},
		{"changes -", gzipBomb, "over 500 times"},
		{"changes -", many("[", 1<<20), deep},
		{"changes -", many(`{"a":`, 1<<20), deep},
		{"changes -", `{"a":"` + many("x", 17<<20), "larger than 16 MiB"},
		{"changes -", "Time,Operation name,Status,Resource\n\"" + many("x", 17<<20), "larger than 16 MiB"},
		{"replay -", gzipBomb, "over 500 times"},
		{"replay -", many("[", 1<<20), "exceeded max depth"},
		{"config", gzipBomb[:1<<19], "larger than 1 MiB"},
		{"config", "store: " + many("[", 900_000), "the limit"},
		{"config", "store: " + many("[", 5000), deep},
		{"config", many("- ", 5000), deep},
		{"config", "sources: {kubernetes: [&a {namespaces: [" + many("n,", 3000) + "]}, " + many("*a,", 3000) + "]}", "what aliases stand for"},
	} {
		args := strings.SplitN(test.command, " ", 2)
		if test.command == "config" {
			args = []string{"replay", "-", "--config", filepath.Join(t.TempDir(), "w.yaml")}
			if err := os.WriteFile(args[3], []byte(test.text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if _, stderr, status := runCapped(t, 160, test.text, args...); status != exitBadUsage || !strings.Contains(stderr, test.want) {
			t.Errorf("%s of %.30q: status %d and %.200q, want %q", test.command, test.text, status, stderr, test.want)
		}
	}
}

func TestALogLargerThanTheCapIsStreamed(t *testing.T) {
	const capMiB, count = 24, 4000
	padding := strings.Repeat("x", 8<<10)
	record := `{"time":"2026-03-02T10:00:00Z","operationName":"a/b/write","resultType":"Success","resourceId":"/r","note":"` + padding + `"}`
	row := `["2026-03-02T10:00:00Z","a/b/write","Success","/r","` + padding + `"]`
	list := func(item string) string { return "[" + strings.Repeat(item+",", count-1) + item + "]" }
	for name, log := range map[string]string{
		"one array": list(record),
		"one page":  `{"value":` + list(record) + `}`,
		"one table": `{"tables":[{"columns":[{"name":"time"},{"name":"operationName"},{"name":"status"},{"name":"resourceId"}],"rows":` + list(row) + `}]}`,
		"csv":       "Time,Operation name,Status,Resource,Note\n" + strings.Repeat(strings.Trim(row, "[]")+"\n", count),
	} {
		if stdout, stderr, status := runCapped(t, capMiB, log, "changes", "-"); status != 0 || strings.Count(stdout, "a/b/write") != count {
			t.Errorf("%s: status %d, %d lines, %s", name, status, strings.Count(stdout, "\n"), stderr)
		}
	}
	if _, _, status := runCapped(t, capMiB, list(record), "check", "-"); status != exitOverCap {
		t.Errorf("the cap did not end a command that holds its input: status %d", status)
	}
}
