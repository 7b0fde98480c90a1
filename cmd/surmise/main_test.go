package main

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts this package's main on PATH as surmise, so that tests can run,
// signal and kill the real process.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"surmise": main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		UpdateScripts:       os.Getenv("SURMISE_UPDATE") != "",
		Setup:               func(env *testscript.Env) error { return os.CopyFS(env.WorkDir+"/examples", os.DirFS("../../examples")) },
	})
}
