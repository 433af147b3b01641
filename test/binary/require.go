package binary

import (
	"os"
	"os/exec"
	"testing"
)

// Require skips the test if a program is not on PATH, or fails it when CI is set.
func Require(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Lacks(t, program)
		}
	}
}

// Lacks skips a test that cannot run without something, or fails it when CI is set.
func Lacks(t testing.TB, what string) {
	t.Helper()
	const advice = "%s is missing, so NOTHING WAS TESTED here: run `make test`, which installs what it can"
	if os.Getenv("CI") != "" {
		t.Fatalf(advice, what)
	}
	t.Skipf(advice, what)
}
