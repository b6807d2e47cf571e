package window_test

import (
	"fmt"
	"time"

	"github.com/opsgen/opsgen/runtime/window"
)

// A pass patches status. Its event and someone else's both beat the response.
func Example() {
	var w window.Window[string]
	verdict := func(event string, echoOf *window.Write) {
		if echoOf != nil {
			fmt.Println("drop", event)
		} else {
			fmt.Println("enqueue for", event)
		}
	}

	w.Sending()
	w.Observe(window.Event{Type: window.Update, UID: "a", Old: "7", New: "8", Changed: window.Status}, "our status", verdict)
	w.Observe(window.Event{Type: window.Update, UID: "a", Old: "8", New: "9", Changed: window.Status}, "their status", verdict)
	w.Answered(&window.Write{UID: "a", Base: "7", Result: "8", Intent: window.Status}, verdict)
	w.EndPass(time.Now().Add(5*time.Second), verdict)

	for _, version := range []string{"7", "9"} {
		blocked := w.Blocked(func(write *window.Write) window.Presence {
			if write.In(window.Cached{UID: "a", Version: version}) {
				return window.Present
			}
			return window.Missing
		})
		fmt.Printf("cache at %s: blocked=%t\n", version, blocked)
	}
	// Output:
	// drop our status
	// enqueue for their status
	// cache at 7: blocked=true
	// cache at 9: blocked=false
}
