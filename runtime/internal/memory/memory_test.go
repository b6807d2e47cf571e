package memory

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/opsgen/opsgen/runtime/window"
)

func TestFactsExpireAndAreFreed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		early, late := window.Object{Name: "early"}, window.Object{Name: "late"}
		Remember(early, Applied{UID: "1", Owner: "us", Body: 7})
		Doubt(early, "1")
		time.Sleep(Lifetime / 2)
		Remember(late, Applied{UID: "2", Owner: "us", Body: 6})
		Remember(late, Applied{UID: "2", Owner: "us", Body: 7})
		if len(Applies(early, 7)) != 1 || len(Applies(late, 6)) != 0 || !InDoubt(early, "1") || InDoubt(early, "2") {
			t.Error("the facts are not what was stored last")
		}
		time.Sleep(Lifetime/2 + time.Second)
		if len(Applies(early, 7)) != 0 || len(Applies(late, 7)) != 1 {
			t.Error("an apply does not last exactly its lifetime")
		}
		time.Sleep(Lifetime)
		synctest.Wait()
		for key := range facts.Range {
			t.Errorf("%v is still held", key)
		}
		if sweeping {
			t.Error("the sweep goes on with nothing to do")
		}
	})
}
