package main

import (
	"github.com/spf13/cobra"

	"github.com/watcherd/watcherd/internal/input"
	"github.com/watcherd/watcherd/model"
)

// files opens a command's arguments, and tells what is passed over in them.
type files struct {
	cmd *cobra.Command
	// holdFailure is set once a file has shown the error of the command that made it.
	holdFailure bool
}

func (f *files) open(name string, options input.Options) (*input.File, error) {
	options.Stdin = f.cmd.InOrStdin()
	options.Note = func(note input.Note) {
		f.holdFailure = f.holdFailure || note.Failure
		f.tell(note.String())
	}
	return input.Open(name, options)
}

func (f *files) tell(text string) { f.cmd.PrintErrln(model.Printable(text)) }
