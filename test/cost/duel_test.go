package cost

import (
	"context"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// duel is one job, done with the plain client and with opsgen.
type duel struct {
	name        string
	plain, ours operation
	// prepare runs before each turn, and is not measured. It may be nil.
	prepare operation
	// batch is how often a quick job is repeated in a turn.
	batch int
}

// cost is what this process spends. The server is another, so its time is left out.
type cost struct{ cpu, bytes float64 }

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func allocated() uint64 {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return memory.TotalAlloc
}

// measure returns the cost of one run of work. Watches are paused meanwhile:
// decoding their events would add the same to both sides, and flatter the ratio.
func (n *bench) measure(ctx context.Context, batch int, work operation) cost {
	defer n.wire.Pause()()
	bytes, cpu := allocated(), cpuTime()
	for range batch {
		n.must(work(ctx))
	}
	cpu, bytes = cpuTime()-cpu, allocated()-bytes
	return cost{float64(cpu) / float64(batch), float64(bytes) / float64(batch)}
}

// compare lets the two sides take turns, so that a busy machine slows both. It
// reports medians, since a garbage collection falls on whichever turn it likes.
func compare(b *testing.B, turn func(ours bool) cost) {
	b.Helper()
	var cpu, bytes [2][]float64
	for b.Loop() {
		for side, ours := range []bool{false, true} {
			c := turn(ours)
			cpu[side], bytes[side] = append(cpu[side], c.cpu), append(bytes[side], c.bytes)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(cpu[0])/1000, "plain-µs")
	b.ReportMetric(median(cpu[1])/1000, "opsgen-µs")
	b.ReportMetric(median(cpu[1])/median(cpu[0]), "cpu-ratio")
	b.ReportMetric(median(bytes[1])/max(median(bytes[0]), 1), "bytes-ratio")
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func (d duel) side(ours bool) operation {
	if ours {
		return d.ours
	}
	return d.plain
}

// run gives each turn a pass of its own, for the key that key returns when prepare has run.
func (n *bench) run(b *testing.B, key func() string, duels ...duel) {
	b.Helper()
	for _, d := range duels {
		b.Run(d.name, func(b *testing.B) {
			defer func(outer testing.TB) { n.tb = outer }(n.tb)
			n.tb = b
			compare(b, func(ours bool) (c cost) {
				if d.prepare != nil {
					n.must(d.prepare(b.Context()))
				}
				n.pass(key(), func(ctx context.Context) error {
					c = n.measure(ctx, max(d.batch, 1), d.side(ours))
					return nil
				})
				n.wire.Reset()
				return c
			})
		})
	}
}

// runOn runs duels in the parent's passes. Before each, obj is read from a cache that is up to date.
func (n *bench) runOn(b *testing.B, obj client.Object, duels []duel) {
	b.Helper()
	n.run(b, func() string { n.cached(obj); return n.parent.Name }, duels...)
}
