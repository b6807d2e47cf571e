package write

import (
	"cmp"
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/lookup"
	"github.com/opsgen/opsgen/runtime/window"
)

// Tracked is an object that is edited in place and saved with [Tracked.Commit].
type Tracked struct {
	client Client[client.Object]
	obj    client.Object
	// saved is obj as it was when it last had no edits to commit.
	saved client.Object
}

// Track notes obj's present state, so that later edits to it can be committed.
func (c Client[T]) Track(obj T) *Tracked {
	fields.Normalize(obj)
	return &Tracked{client: Client[client.Object](c), obj: obj, saved: fields.Clone(obj)}
}

// Commit stores the edits made in place, with at most one write for spec and
// metadata and one for status. They are merged with other writers' changes as in [Client.Patch].
func (t *Tracked) Commit(ctx context.Context, opts ...Option) error {
	main, err := t.client.begin(ctx, method{"Commit", "object", mainSections, patchOptions}, t.obj, opts)
	if err != nil {
		return err
	}
	calls := []call{main}
	if main.kind.StatusSubresource {
		calls = append(calls, main.writing("status", window.Status))
	}
	// An object that loses its last finalizer can take no status afterwards.
	leaving := t.obj.GetDeletionTimestamp() != nil && len(t.obj.GetFinalizers()) == 0
	if leaving {
		slices.Reverse(calls)
	}
	for _, w := range calls {
		if lookup.SameState(t.saved, t.obj) && fields.Changed(t.saved, t.obj, w.sections) == 0 && !w.alwaysSend {
			continue
		}
		saved, err := w.patch(ctx, t.obj, t.saved, func() {})
		if err != nil && leaving && w.gone(ctx, t.obj) {
			return nil
		} else if err != nil {
			return err
		}
		t.saved = cmp.Or(saved, t.saved)
	}
	return nil
}
