//go:build !linux

package pgtest

import "syscall"

// Here the server runs as the test's user, and only the test's clean-up ends it.
func childAttributes() *syscall.SysProcAttr { return nil }

func handOver(string) error { return nil }
