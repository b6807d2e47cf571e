package write

import (
	"context"
	"errors"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/filter"
	"github.com/opsgen/opsgen/runtime/internal/memory"
	"github.com/opsgen/opsgen/runtime/window"
)

// request is one write on the wire.
type request struct {
	verb window.Verb
	// base is the version that the request is locked on, if any.
	base string
	// uid is the object's, if known beforehand.
	uid types.UID
	// before is the stored object, if known. It need not be at base.
	before client.Object
	// do makes the request, and returns a response that nobody will change.
	do func(context.Context, *probe) (client.Object, error)
}

// sendingKey marks the context of a request that is already being recorded.
type sendingKey struct{}

// send is the one path of every write: it makes the request, and tells the
// pass's window what the request proves.
func (op *operation) send(ctx context.Context, r request) (res client.Object, err error) {
	var (
		record  *window.Write
		written filter.Written
		certain bool
	)
	recording := op.pass != nil && op.pass.Sending()
	var cached client.Object
	if recording {
		defer func() { op.pass.Answered(record, written, certain) }()
		ctx = context.WithValue(ctx, sendingKey{}, true)
		cached, _ = op.pass.Cached(op.ref, nil)
	}
	p := &probe{force: op.dryRun}
	res, err = r.do(ctx, p)
	op.rehearsed = p.dryRun()
	op.count(outcome(err))
	switch {
	case op.rehearsed:
	case err != nil && unanswered(err):
		record = op.lost(r)
	case err != nil:
	case r.verb == window.Deleted:
		memory.Forget(op.ref, r.uid)
		record, certain = &window.Write{Object: op.ref, UID: string(r.uid), Verb: window.Deleted}, true
		written = filter.Written{Client: op.client, UID: record.UID}
	default:
		op.learn(r, res, cached)
		if recording {
			record, certain = op.record(r, p, res, cached)
		}
		if record != nil {
			written = filter.Written{Client: op.client, UID: record.UID, Version: record.Result, Object: res}
		}
	}
	if recording && record != nil && record.Verb != window.MaybeCreated {
		record.Effect = op.effect(record, r.before, res)
		if op.pass.Config().Audit != nil {
			record.Site = callSite()
		}
	}
	return res, err
}

// learn updates what the process remembers of an object after a successful write.
func (op *operation) learn(r request, res, cached client.Object) {
	// A no-op leaves no record, so only a cache that has caught up ends a doubt.
	if version := res.GetResourceVersion(); version != r.base || cached == nil || window.AtLeast(cached.GetResourceVersion(), version) {
		memory.Trust(op.refOf(res), res.GetUID())
	}
	if op.status && !op.builtIn() && fields.RequiredZeros(res, "status") != nil {
		memory.NoteStatus(op.refOf(res), res.GetUID())
	}
}

func outcome(err error) string {
	switch {
	case err == nil:
		return "sent"
	case apierrors.IsConflict(err):
		return "conflict"
	}
	return "failed"
}

// unanswered reports whether a failed write may yet have been stored.
func unanswered(err error) bool {
	var status apierrors.APIStatus
	return !errors.As(err, &status) || status.Status().Code >= http.StatusInternalServerError
}

// lost handles an unanswered write. Only a create by generateName gets a record:
// repeating any other write is stopped by its lock or its name.
func (op *operation) lost(r request) *window.Write {
	if r.verb != window.Created || op.ref.Name != "" {
		memory.Doubt(op.ref, r.uid)
		return nil
	}
	family := op.ref
	family.Name = op.like.GetGenerateName()
	return &window.Write{Object: family, Verb: window.MaybeCreated}
}

// record describes a successful write, or returns nil if it changed nothing.
// certain is false if it may have changed nothing.
func (op *operation) record(r request, p *probe, result, cached client.Object) (w *window.Write, certain bool) {
	w = &window.Write{
		Object: op.refOf(result), UID: string(result.GetUID()), Verb: r.verb, Intent: op.sections,
		Base: r.base, Result: result.GetResourceVersion(),
		WasCached: cached != nil && cached.GetUID() == result.GetUID(),
	}
	known := r.before != nil && r.before.GetUID() == result.GetUID()
	switch {
	case finalized(result) && r.verb == window.Updated && (w.Base == "" || w.Result == w.Base):
		w.Verb, w.Result = window.Finalized, ""
	case w.Result == "", w.Result == w.Base, known && w.Result == r.before.GetResourceVersion():
		return nil, false
	case op.applying && !known && madeByOneApply(result, p.manager()):
		w.Verb = window.Created
	}
	return w, known || r.base != "" || r.verb == window.Created || op.applying && op.watched()
}

func (op *operation) watched() bool {
	_, watched := op.pass.Cached(op.ref, nil)
	return watched
}

// finalized reports whether a response shows an object that the write removed.
func finalized(obj client.Object) bool {
	grace := obj.GetDeletionGracePeriodSeconds()
	return obj.GetDeletionTimestamp() != nil && len(obj.GetFinalizers()) == 0 && grace != nil && *grace == 0
}

// madeByOneApply reports whether the response to an apply shows no sign of another writer.
func madeByOneApply(obj client.Object, owner string) bool {
	managers := obj.GetManagedFields()
	return len(managers) == 1 && managers[0].Manager == owner && managers[0].Operation == metav1.ManagedFieldsOperationApply &&
		obj.GetGeneration() <= 1 && obj.GetDeletionTimestamp() == nil
}

// sendPatch sends a patch to the operation's resource or subresource.
func (op *operation) sendPatch(ctx context.Context, r request, patch client.Patch, opts client.PatchOptions) (client.Object, error) {
	r.do = func(ctx context.Context, p *probe) (client.Object, error) {
		result := op.target()
		if op.status {
			return result, op.client.Status().Patch(ctx, result, patch, &client.SubResourcePatchOptions{PatchOptions: opts}, p)
		}
		return result, op.client.Patch(ctx, result, patch, &opts, p)
	}
	return op.send(ctx, r)
}

// lockedOn returns a request that is locked on the stored object's version.
func lockedOn(stored client.Object) request {
	return request{base: lockable(stored.GetResourceVersion()), uid: stored.GetUID(), before: stored}
}

// lockable returns version if the server would treat it as a precondition.
func lockable(version string) string {
	if version == "0" {
		return ""
	}
	return version
}
