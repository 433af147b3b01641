package main

import (
	"fmt"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"watcherd": main, "status": status, "capped": capped})
}

// status runs watcherd and prints its exit status, which a script cannot otherwise see.
func status() {
	fmt.Fprintln(os.Stderr, "exit status", execute())
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", RequireExplicitExec: true})
}
