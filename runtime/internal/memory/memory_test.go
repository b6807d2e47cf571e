package memory_test

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/opsgen/opsgen/runtime/internal/memory"
	"github.com/opsgen/opsgen/runtime/window"
)

var name = window.Object{Namespace: "ns", Name: "a"}

// onFakeClock leaves no facts behind, since their timers belong to that clock.
func onFakeClock(t *testing.T, test func(*testing.T)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		defer func() { memory.Forget(name, memory.Named(name).UID) }()
		test(t)
	})
}

func learn(uid types.UID) { memory.Update(name, uid, func(f *memory.Facts) { f.NoOps = []uint64{1} }) }

func wantKnown(t *testing.T, after time.Duration, uid types.UID, want bool) {
	t.Helper()
	time.Sleep(after)
	synctest.Wait()
	if got := len(memory.Of(name, uid).NoOps) > 0; got != want {
		t.Errorf("there are facts about %q: %t", uid, got)
	}
}

func TestFactsExpireALifetimeAfterTheirLastChange(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		learn("1")
		wantKnown(t, memory.Lifetime/2, "1", true)
		learn("1")
		wantKnown(t, memory.Lifetime-time.Second, "1", true)
		wantKnown(t, time.Second, "1", false)
	})
}

func TestFactsLastWhileAWatchHasTheObject(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		var cached atomic.Bool
		cached.Store(true)
		memory.Update(name, "1", func(f *memory.Facts) { f.Cached = cached.Load })
		learn("1")
		wantKnown(t, 100*memory.Lifetime, "1", true)
		cached.Store(false)
		wantKnown(t, memory.Lifetime, "1", false)
	})
}

func TestASuccessorInheritsNothing(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		learn("1")
		memory.SetStale(name, "1", true)
		wantKnown(t, memory.Lifetime/2, "2", false)
		if learn("2"); memory.Of(name, "2").Stale {
			t.Error("the successor is stale")
		}
		// Neither a late delete event of the first object nor its expiry may touch the second.
		memory.Forget(name, "1")
		wantKnown(t, memory.Lifetime-time.Second, "2", true)
		memory.Forget(name, "2")
		wantKnown(t, 0, "2", false)
	})
}

func TestNothingIsKeptNeedlessly(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		learn("")
		wantKnown(t, 0, "", false)
		memory.Forget(name, "")
		if memory.SetStale(name, "1", false); memory.Named(name).UID != "" {
			t.Error("ending a doubt that never began made an entry")
		}
	})
}

func TestStaleComesAndGoesBesideOtherFacts(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		learn("1")
		for _, stale := range []bool{true, false} {
			if memory.SetStale(name, "1", stale); memory.Of(name, "1").Stale != stale {
				t.Errorf("Stale is not %t", stale)
			}
			wantKnown(t, 0, "1", true)
		}
	})
}
