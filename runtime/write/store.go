package write

import (
	"context"
	"encoding/base64"
	"errors"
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
// stored object already is as wanted, and otherwise calls send with the JSON of
// the sections that differ.
func (w call) store(ctx context.Context, stored lookup.Copy, want client.Object, sections window.Sections,
	send func(before, after fields.Tree) (record.Response, error),
) (record.Response, error) {
	before, after, err := w.compare(stored, want, sections)
	if err != nil {
		return record.Response{}, err
	}
	// The server may undo an edit, by a default or a webhook. Once is enough to learn that.
	noOp := func(state client.Object) uint64 { return fields.Hash(fields.HashOf(state, sections), after) }
	noOps := memory.Of(w.Name, stored.Object.GetUID()).NoOps
	if !w.alwaysSend && (fields.Equal(before, after) || len(noOps) > 0 && !stored.Fake && slices.Contains(noOps, noOp(stored.Object))) {
		return w.skip(ctx, stored)
	}
	res, err := send(before, after)
	refusedZero := apierrors.IsInvalid(err) && !record.PatchRefused(err) && w.intent.Status() && fields.Changed(stored.Object, want, sections) == 0
	switch {
	case refusedZero:
		res = record.Response{Object: stored.Object} // the schema has no zero status, so zero is none
	case err != nil:
		return res, err
	case res.DryRun && res.Object.GetResourceVersion() == "":
		res.Object = fields.With(stored.Object, want, sections) // the fake client gives no preview
	}
	if err := w.checkStatusStored(stored.Object, want, res.Object, sections&w.sections); err != nil {
		return res, err
	}
	if !res.DryRun && (refusedZero || fields.Changed(res.Object, want, sections) != 0) {
		w.remember(res.Object, func(f *memory.Facts) {
			f.NoOps = append([]uint64{noOp(res.Object)}, f.NoOps[:min(len(f.NoOps), maxNoOps-1)]...)
		})
	}
	return res, nil
}

// compare returns the JSON of the stored and the wanted object, where they may differ.
func (w call) compare(stored lookup.Copy, want client.Object, sections window.Sections) (before, after fields.Tree, err error) {
	differing := fields.Differing(stored.Object, want, sections)
	// A Go value does not show whether a zero status is stored. managedFields do.
	unwritten := w.intent.Status() && !w.kind.BuiltIn && !lookup.StatusWritten(stored.Object) && stored.Raw["status"] == nil &&
		fields.Differing(stored.Object, fields.Blank(want), window.Status) == 0
	if unwritten {
		// If the zero status has required members, the plain client would store them.
		if zero, _ := fields.Encode(want, window.Status); fields.HasScalars(zero) {
			differing = window.Status
		}
	}
	if unwritten && differing != 0 && stored.Raw == nil && len(stored.Object.GetManagedFields()) == 0 {
		return nil, nil, errReadLive
	}
	before, errBefore := fields.Encode(stored.Object, differing)
	after, errAfter := fields.Encode(want, differing)
	if unwritten {
		delete(before, "status")
	}
	return before, w.foldStringData(after), errors.Join(errBefore, errAfter)
}

// foldStringData moves a Secret's stringData into data. The server would do the
// same, but then the write could not be compared with what is stored, and a later
// apply that left a key out would not remove it.
func (w call) foldStringData(tree fields.Tree) fields.Tree {
	texts, _ := tree["stringData"].(fields.Tree)
	if len(texts) == 0 || w.GVK.Group != "" || w.GVK.Kind != "Secret" {
		return tree
	}
	data := fields.Tree{}
	given, _ := tree["data"].(fields.Tree)
	maps.Copy(data, given)
	for key, text := range texts {
		s, _ := text.(string)
		data[key] = base64.StdEncoding.EncodeToString([]byte(s))
	}
	tree["data"] = data
	delete(tree, "stringData")
	return tree
}

// checkStatusStored returns an error if a write to the main resource was meant to
// change status, and the server ignored that. The generator learns of a status
// subresource from markers, and a hand-written CRD may have one that they do not show.
func (w call) checkStatusStored(before, want, after client.Object, sections window.Sections) error {
	if w.intent.Status() || fields.Changed(before, want, sections&window.Status) == 0 || fields.Changed(before, after, window.Status) != 0 {
		return nil
	}
	// A field that was only cleared may have got its default back.
	sets := slices.ContainsFunc(fields.Changes(before, want, window.Status), func(c fields.Change) bool { return !c.Removes() })
	if sets || lookup.StatusWritten(after) {
		return w.statusIgnored()
	}
	return nil
}

func (w call) statusIgnored() error {
	return w.Errorf("the server ignored the change to status; use PatchStatus or another status method, " +
		"and if the kind has none, generate it with the option status=true")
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
