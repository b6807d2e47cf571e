//go:build unix

// Package speed_test times whole runs of opsgen beside controller-gen. It links
// little, because a child's peak memory is never reported below its parent's.
package speed_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/opsgen/opsgen/test/realapis/internal/command"
)

// An input is an API package, with the module that reads it.
type input struct {
	name, dir, pkg string
	extra          []string // further arguments, for opsgen alone
}

func BenchmarkGenerate(b *testing.B) {
	opsgen, controllerGen, checkout := command.Opsgen(b), command.ControllerGen(b), command.Checkout(b)
	examples := filepath.Join(checkout, "examples")
	inputs := []input{
		{name: "example", dir: examples, pkg: "./api/v1"},
		{
			name: "example-and-builtins", dir: examples, pkg: "./api/v1",
			extra: []string{"k8s.io/api/apps/v1.Deployment", "k8s.io/api/core/v1.Service", "k8s.io/api/core/v1.ConfigMap"},
		},
		{name: "gateway-api", dir: "..", pkg: "sigs.k8s.io/gateway-api/apis/v1"},
		{name: "cluster-api", dir: "..", pkg: "sigs.k8s.io/cluster-api/api/core/v1beta2"},
	}
	for _, kinds := range []int{100, 250, 500, 1000} {
		inputs = append(inputs, input{name: fmt.Sprint("synthetic-", kinds), dir: synthesize(b, checkout, kinds), pkg: "./api/v1"})
	}

	for _, in := range inputs {
		b.Run(in.name, func(b *testing.B) {
			// The output must be inside the module. The underscore hides it from ./... meanwhile.
			output := fmt.Sprint("_speed", os.Getpid())
			var ours, theirs usage
			for b.Loop() {
				ours.measure(b, in.dir, opsgen, append([]string{"-output", output + "/ops.go", in.pkg}, in.extra...)...)
				theirs.measure(b, in.dir, controllerGen, "object", "paths="+in.pkg, "output:dir="+output)
				if err := os.RemoveAll(filepath.Join(in.dir, output)); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(0, "ns/op")
			ours.report(b, "opsgen")
			theirs.report(b, "controller-gen")
			b.ReportMetric(median(theirs.milliseconds)/median(ours.milliseconds), "times-as-fast")
			b.ReportMetric(median(theirs.cpuMilliseconds)/median(ours.cpuMilliseconds), "times-less-cpu")
		})
	}
}

// usage holds a figure for each run of one program.
type usage struct{ milliseconds, cpuMilliseconds, mebibytes []float64 }

func (u *usage) measure(b *testing.B, dir, program string, args ...string) {
	start := time.Now()
	_, state := command.Run(b, dir, program, args...)
	u.milliseconds = append(u.milliseconds, time.Since(start).Seconds()*1000)
	// CPU time includes the go commands that the program ran. A busy machine distorts it less.
	u.cpuMilliseconds = append(u.cpuMilliseconds, (state.UserTime()+state.SystemTime()).Seconds()*1000)

	// This is the peak of the largest process, which may be a go command that the program ran.
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" {
		peak /= 1024 // It counts bytes where others count kibibytes.
	}
	u.mebibytes = append(u.mebibytes, peak)
}

func (u *usage) report(b *testing.B, program string) {
	b.ReportMetric(median(u.milliseconds), program+"-ms")
	b.ReportMetric(median(u.cpuMilliseconds), program+"-cpu-ms")
	b.ReportMetric(median(u.mebibytes), program+"-MiB")
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// synthesize writes a module with one package of many kinds, a file each.
func synthesize(b *testing.B, checkout string, kinds int) string {
	dir := b.TempDir()
	for _, name := range []string{"go.mod", "go.sum"} {
		command.WriteFile(b, filepath.Join(dir, name), read(b, filepath.Join(checkout, name)))
	}
	command.WriteFile(b, filepath.Join(dir, "api/v1/doc.go"), "// +kubebuilder:object:generate=true\npackage v1\n")
	template := read(b, "testdata/kind.go.txt")
	for i := range kinds {
		name := fmt.Sprint("Kind", i)
		command.WriteFile(b, filepath.Join(dir, "api/v1", strings.ToLower(name)+"_types.go"), strings.ReplaceAll(template, "KIND", name))
	}
	return dir
}

func read(b *testing.B, path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		b.Fatal(err)
	}
	return string(content)
}
