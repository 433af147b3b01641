//go:build !linux

package kubelab

import "syscall"

// dieWithParent has no means here, so only the test's clean-up ends the children.
func dieWithParent() *syscall.SysProcAttr { return nil }
