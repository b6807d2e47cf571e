package write

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/window"
)

// Tracked is an object that is edited in place and saved with [Tracked.Commit].
type Tracked struct {
	kind Kind
	obj  client.Object
	// saved is obj without the edits that are still to be committed.
	saved client.Object
}

// Track notes obj's present state, so that later edits to it can be committed.
func Track(k Kind, obj client.Object) *Tracked {
	return &Tracked{kind: k, obj: obj, saved: clone(obj)}
}

// Commit stores the edits made since Track or the last Commit, with at most one
// write for spec and metadata and one for status, and refreshes the object.
//
// If the stored object has moved on, the edits are replayed on it: conditions
// merge by type, finalizers as a set, owner references by uid and maps by key.
// Commit returns a conflict if both sides changed one field, or the generation moved.
func (t *Tracked) Commit(ctx context.Context, opts ...Option) error {
	steps := []intent{toObject}
	// An object that loses its last finalizer can take no status afterwards.
	leaving := t.obj.GetDeletionTimestamp() != nil && len(t.obj.GetFinalizers()) == 0
	switch {
	case t.kind.StatusSubresource && leaving:
		steps = []intent{toStatus, toObject}
	case t.kind.StatusSubresource:
		steps = []intent{toObject, toStatus}
	}
	for _, in := range steps {
		if err := t.commit(ctx, in, leaving, opts); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tracked) commit(ctx context.Context, in intent, leaving bool, opts []Option) error {
	op, err := begin(ctx, t.kind, t.obj, in, opts)
	if err != nil {
		return err
	}
	// Another write has refreshed the object, and what it stored is no edit of ours.
	if t.saved.GetResourceVersion() != t.obj.GetResourceVersion() {
		if stored, _, err := op.stored(ctx); err == nil && op.ancestor(stored) != nil {
			t.saved = clone(op.ancestor(stored))
		}
	}
	if fields.Changed(t.saved, t.obj)&op.sections == 0 {
		return nil
	}
	op.countOutside()
	parts := fields.Parts(t.obj)
	err = op.patch(ctx, change{written: op.inSections, edit: func(want client.Object) error {
		mine := clone(t.obj)
		for _, p := range parts {
			if p.Section&op.sections == 0 {
				continue
			}
			if err := p.Replay(want, t.saved, mine); err != nil {
				return op.conflict(err)
			}
		}
		return nil
	}})
	if leaving && op.gone(err) {
		return nil
	}
	if err == nil && !op.rehearsed {
		t.settle(op.sections, parts)
	}
	return err
}

// settle moves saved up to the object, apart from edits that are still to be committed.
func (t *Tracked) settle(written window.Sections, parts []fields.Part) {
	if stored := originOf(t.obj).stored; stored != nil && !sameVersion(stored, t.saved) {
		t.saved = clone(stored)
		return
	}
	now := clone(t.obj)
	for _, p := range parts {
		if p.Section&written != 0 {
			p.Copy(t.saved, now)
		}
	}
}
