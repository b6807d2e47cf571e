package write

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/lookup"
	"github.com/opsgen/opsgen/runtime/internal/memory"
	"github.com/opsgen/opsgen/runtime/internal/record"
	"github.com/opsgen/opsgen/runtime/window"
)

// maxNoOps is how many writes that the server would not act on are remembered for an object.
const maxNoOps = 4

// store is the step that updates and patches share. It skips the write if the
// stored object already is as wanted, and otherwise calls send with the sections that differ.
func (w call) store(ctx context.Context, stored lookup.Copy, want client.Object, sections window.Sections,
	send func(want client.Object, changed window.Sections) (record.Response, error),
) (res record.Response, err error) {
	if w.isSecret() {
		if want, err = fields.EditSpec(want, foldStringData); err != nil {
			return res, err
		}
	}
	changed := fields.Changed(stored.Object, want, sections)
	// If the zero status has required members, the plain client would store them.
	zeroStatus := changed == 0 && w.lacksStatus(stored) && fields.HasScalars(fields.Encode(want, window.Status))
	if zeroStatus {
		changed = window.Status
	}
	if changed != 0 && w.lacksStatus(stored) && stored.Raw == nil && len(stored.Object.GetManagedFields()) == 0 {
		return res, errReadLive
	}
	// The server may undo an edit, by a default or a webhook. Once is enough to learn that.
	noOp := func(state client.Object) uint64 {
		return fields.Hash([]client.Object{fields.Only(state, sections), fields.Only(want, sections)})
	}
	noOps := memory.Of(w.Name, stored.Object.GetUID()).NoOps
	if !w.alwaysSend && (changed == 0 || len(noOps) > 0 && !stored.Fake && slices.Contains(noOps, noOp(stored.Object))) {
		return w.skip(ctx, stored)
	}
	res, err = send(want, changed)
	refusedZero := zeroStatus && apierrors.IsInvalid(err) && !record.PatchRefused(err)
	switch {
	case refusedZero:
		res = record.Response{Object: stored.Object} // the schema has no zero status, so zero is none
	case err != nil:
		return res, err
	case res.DryRun && res.Object.GetResourceVersion() == "":
		res.Object = fields.With(stored.Object, want, sections) // the fake client gives no preview
	case changed&w.sections&window.Status != 0 && !w.Intent.Status() && ignoredStatus(stored.Object, want, res.Object):
		return res, w.Errorf("%w", errStatusIgnored)
	}
	if !res.DryRun && (refusedZero || fields.Changed(res.Object, want, sections) != 0) {
		w.remember(res.Object, func(f *memory.Facts) {
			f.NoOps = append([]uint64{noOp(res.Object)}, f.NoOps[:min(len(f.NoOps), maxNoOps-1)]...)
		})
	}
	return res, nil
}

// lacksStatus reports whether the call writes a status where none is stored. A Go
// value does not show that, but managedFields do.
func (w call) lacksStatus(stored lookup.Copy) bool {
	return w.Intent.Status() && !w.kind.BuiltIn && !lookup.StatusWritten(stored.Object) && stored.Raw["status"] == nil &&
		fields.Differing(stored.Object, fields.Blank(stored.Object), window.Status) == 0
}

func (w call) isSecret() bool { return w.GVK.Group == "" && w.GVK.Kind == "Secret" }

// foldStringData moves a Secret's stringData into data. The server would do the
// same, but then the write could not be compared with what is stored, and a later
// apply that left a key out would not remove it.
func foldStringData(secret fields.Tree) error {
	texts, _ := secret["stringData"].(fields.Tree)
	given, _ := secret["data"].(fields.Tree)
	data := fields.Tree{}
	maps.Copy(data, given)
	for key, value := range texts {
		text, ok := value.(string)
		if !ok && value != nil {
			return fmt.Errorf("write: the key %q in a Secret's stringData holds a %T; make it a string", key, value)
		}
		data[key], secret["data"] = base64.StdEncoding.EncodeToString([]byte(text)), data
	}
	delete(secret, "stringData")
	return nil
}

// The generator learns of a status subresource from markers, and a hand-written CRD may have one that they do not show.
var errStatusIgnored = errors.New("the server ignored the change to status; use PatchStatus or another status method, " +
	"and if the kind has none, generate it with the option status=true")

// ignoredStatus reports whether a write to the main resource, which was to change status, did not.
func ignoredStatus(before, want, after client.Object) bool {
	// A field that was only cleared may have got its default back.
	sets := func(c fields.Change) bool { return !c.Removes() }
	return fields.Changed(before, after, window.Status) == 0 &&
		(lookup.StatusWritten(after) || slices.ContainsFunc(fields.Changes(before, want, window.Status), sets))
}

// remember changes the facts about an object. They last as long as a watch has it.
func (w call) remember(obj client.Object, change func(*memory.Facts)) {
	name, uid := w.NameOf(obj), obj.GetUID()
	memory.Update(name, uid, func(f *memory.Facts) {
		if change(f); w.Pass != nil {
			watches := w.Pass.Watches
			f.Cached = func() bool { cached := watches.Cached(name, nil); return cached != nil && cached.GetUID() == uid }
		}
	})
}
