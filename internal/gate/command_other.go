//go:build !unix

package gate

import (
	"os"
	"os/exec"
)

func forwardedSignals() []os.Signal { return []os.Signal{os.Interrupt} }

// prepareSignals forwards nothing: Windows sends Ctrl+C to every process of the console.
func prepareSignals(*exec.Cmd) (forward func(os.Signal)) { return func(os.Signal) {} }

func exitStatus(state *os.ProcessState) int { return state.ExitCode() }
