//go:build unix

package gate

import (
	"os"
	"os/exec"
	"syscall"
)

func forwardedSignals() []os.Signal {
	return []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2}
}

// prepareSignals sees to it that the command gets each signal once. Terraform
// and Pulumi take a second interrupt as the order to stop without saving.
func prepareSignals(cmd *exec.Cmd) (forward func(os.Signal)) {
	if terminal, err := os.Open("/dev/tty"); err == nil {
		terminal.Close()
		// The command must share the terminal to ask questions, and so hears its keys itself.
		return func(s os.Signal) {
			if s != syscall.SIGINT && s != syscall.SIGQUIT {
				_ = cmd.Process.Signal(s) // It may just have ended.
			}
		}
	}
	// A runner may signal this process or its whole group. In a group of its own the command hears only from here.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return func(s os.Signal) { _ = syscall.Kill(-cmd.Process.Pid, s.(syscall.Signal)) }
}

func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
