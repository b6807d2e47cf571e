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
	// from is where each part of obj had come from when saved was last brought up to date.
	from []client.Object
}

// Track notes obj's present state, so that later edits to it can be committed.
func Track(k Kind, obj client.Object) *Tracked {
	t := &Tracked{kind: k, obj: obj, saved: clone(obj)}
	o := originOf(obj)
	for i := range fields.Parts(obj) {
		t.from = append(t.from, o.part(i))
	}
	return t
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
	wrote := false
	for _, in := range steps {
		op, err := begin(ctx, t.kind, t.obj, in, opts)
		if err != nil {
			return err
		}
		if t.catchUp(ctx, op); !fields.Differ(t.saved, t.obj, op.sections) {
			continue
		}
		// The order is ours, so status after spec does not show that the pass acted on that spec.
		op.keepsWake, wrote = wrote, true
		if err := t.commit(ctx, op); err != nil && (!leaving || !op.gone(err)) {
			return err
		}
	}
	return nil
}

func (t *Tracked) commit(ctx context.Context, op *operation) error {
	op.countOutside()
	return op.patch(ctx, change{written: op.inSections, view: t.saved, edit: func(want client.Object) error {
		mine := clone(t.obj)
		for _, p := range fields.Parts(mine) {
			if !op.inSections(&p) {
				continue
			}
			if err := p.Replay(want, t.saved, mine); err != nil {
				return op.conflict(err)
			}
		}
		return nil
	}})
}

// catchUp puts into saved what writes have put into the object since, which is no edit of the caller's.
func (t *Tracked) catchUp(ctx context.Context, op *operation) {
	var stored client.Object
	if op.origin.stored == nil && op.origin.parts == nil && t.saved.GetResourceVersion() != t.obj.GetResourceVersion() {
		// The plain client made the write. If this read fails, the edits replay from the older state.
		stored, _ = op.stored(ctx, t.obj, window.Status)
	}
	for i, p := range fields.Parts(t.obj) {
		from := op.origin.part(i)
		if stored != nil && sameVersion(stored, t.obj) {
			from = stored
		}
		if from != nil && from != t.from[i] {
			p.Copy(t.saved, from)
			t.from[i] = from
		}
	}
	t.saved.SetResourceVersion(t.obj.GetResourceVersion())
}
