package filter

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/window"
)

// fetched returns a copy from the server, of a little over that size.
func fetched(bytes int) Version {
	return Version{Object: &corev1.Pod{Spec: corev1.PodSpec{Hostname: strings.Repeat("x", bytes)}}, Client: struct{ client.Client }{}}
}

func TestSeenKeepsTheFirstVersionAndTheNewest(t *testing.T) {
	var seen Seen
	var all []Version
	for range 3 * maxVersions {
		v := fetched(1)
		all = append(all, v)
		seen.Keep(podName("a"), v)
		seen.Keep(podName("a"), v)
	}
	if got, want := seen.Of(podName("a")).Versions, slices.Concat(all[:1], all[len(all)-maxVersions+1:]); !slices.Equal(got, want) {
		t.Errorf("kept %d versions, which are not the first and the last %d", len(got), maxVersions-1)
	}
}

func TestSeenDropsTheOldestMeasuredCopiesButNoWrite(t *testing.T) {
	var seen Seen
	cached := Version{Object: fetched(2 * maxBytes).Object}
	seen.Keep(podName("cached"), cached)
	var kept []int
	for i := range 10 {
		seen.Wrote(&Written{Write: window.Write{Object: podName(fmt.Sprint(i))}})
		seen.Keep(podName(fmt.Sprint(i)), fetched(maxBytes/4))
	}
	for i := range 10 {
		if len(seen.Of(podName(fmt.Sprint(i))).Versions) > 0 {
			kept = append(kept, i)
		}
	}
	if !slices.Equal(kept, []int{0, 1, 2, 7, 8, 9}) {
		t.Errorf("kept the copies of %v", kept)
	}
	if got := len(seen.Writes(podKind.GroupKind())); got != 10 {
		t.Errorf("kept %d writes of 10", got)
	}
	if len(seen.Of(podName("cached")).Versions) != 1 {
		t.Error("dropped the cache's own copy, which takes no memory")
	}
}

func TestSeenKeepsOneObjectOfAnySize(t *testing.T) {
	var seen Seen
	if seen.Keep(podName("a"), fetched(2*maxBytes)); len(seen.Of(podName("a")).Versions) != 1 {
		t.Error("dropped the only copy")
	}
}

func TestSeenKeepsTheLastWriteWhateverTheOrderOfAnswers(t *testing.T) {
	type write = window.Write
	for name, c := range map[string]struct {
		first, second write
		secondWins    bool
	}{
		"a later version":           {write{UID: "a", Result: "9"}, write{UID: "a", Result: "10"}, true},
		"an earlier version":        {write{UID: "a", Result: "10"}, write{UID: "a", Result: "9"}, false},
		"a delete":                  {write{UID: "a", Result: "9"}, write{UID: "a"}, true},
		"an update before a delete": {write{UID: "a"}, write{UID: "a", Result: "9"}, false},
		"a successor":               {write{UID: "a"}, write{UID: "b", Result: "9"}, true},
	} {
		var seen Seen
		second := &Written{Write: c.second}
		seen.Wrote(&Written{Write: c.first})
		if seen.Wrote(second); (seen.Of(window.Object{}).Written == second) != c.secondWins {
			t.Errorf("%s: kept %+v", name, seen.Of(window.Object{}).Written.Write)
		}
	}
}
