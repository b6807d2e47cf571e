// Package command runs programs for the tests of this module.
package command

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Output runs a program in dir and returns what it prints. It ends the test if the program fails.
func Output(tb testing.TB, dir, program string, args ...string) string {
	tb.Helper()
	out, _ := Run(tb, dir, program, args...)
	return out
}

// Run is like Output, and also says what the process used.
func Run(tb testing.TB, dir, program string, args ...string) (string, *os.ProcessState) {
	tb.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(tb.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		tb.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), cmd.ProcessState
}

// Checkout returns the root of the opsgen checkout.
func Checkout(tb testing.TB) string {
	tb.Helper()
	return Output(tb, ".", "go", "list", "-m", "-f", "{{.Dir}}", "github.com/opsgen/opsgen")
}

// Opsgen builds the command and returns its path.
func Opsgen(tb testing.TB) string {
	tb.Helper()
	dir := tb.TempDir()
	Output(tb, Checkout(tb), "go", "build", "-o", dir, "./cmd/opsgen")
	return filepath.Join(dir, "opsgen")
}

// ControllerGen builds the controller-gen that the example uses and returns its path.
func ControllerGen(tb testing.TB) string {
	tb.Helper()
	return Output(tb, filepath.Join(Checkout(tb), "examples"), "go", "tool", "-n", "controller-gen")
}

// WriteFile writes a file, creating its folder.
func WriteFile(tb testing.TB, path, content string) {
	tb.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		tb.Fatal(err)
	}
}
