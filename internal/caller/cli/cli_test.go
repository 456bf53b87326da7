package cli

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs testdata/*.txtar with no engine, so that anything but exit 3 shows that no container was needed.
func TestScripts(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("DOCKER_HOST", "unix://"+filepath.Join(env.WorkDir, "no-engine"))
			env.Setenv("DSH_TESTKIT_CACHE", filepath.Join(env.WorkDir, ".cache"))
			env.Setenv(actAsCLI, "1")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE ARGS... runs dsh-test and checks its exit code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code := 0
				if failed, ok := ts.Exec(self, args[1:]...).(interface{ ExitCode() int }); ok {
					code = failed.ExitCode()
				}
				if strconv.Itoa(code) != args[0] {
					ts.Fatalf("exit %d, want %s", code, args[0])
				}
			},
		},
	})
}

const actAsCLI = "DSH_TESTKIT_TEST_AS_CLI"

func TestMain(m *testing.M) {
	if os.Getenv(actAsCLI) != "" {
		os.Exit(Main(context.Background(), os.Args[1:], Process{Environ: os.Environ(), Stdout: os.Stdout, Stderr: os.Stderr, Version: "1.2.3"}))
	}
	m.Run()
}
