package write

import (
	"encoding/json"
	"hash/maphash"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/memory"
)

// An apply cannot be compared with the stored object, since the server defaults
// and normalises it. It is skipped if the same body was applied last, and what
// that left behind is still there.

var seed = maphash.MakeSeed()

func (a *application) hashBody() (uint64, error) {
	data, err := json.Marshal(a.body)
	type identity struct {
		body            uint64
		owner           string
		status, noForce bool
	}
	return maphash.Comparable(seed, identity{maphash.Bytes(seed, data), a.owner, a.status, a.noForce}), err
}

// describe hashes what an apply could change in obj.
func (a *application) describe(obj client.Object) (memory.Applied, error) {
	applied := memory.Applied{UID: obj.GetUID(), Owner: a.owner, Status: a.status, Body: a.hash}
	for _, entry := range obj.GetManagedFields() {
		if a.owns(&entry) && entry.FieldsV1 != nil {
			applied.Fields = maphash.Bytes(seed, entry.FieldsV1.GetRawBytes())
		}
	}
	part := a.target()
	for _, p := range fields.Parts(obj) {
		if a.inSections(&p) {
			p.Copy(part, obj)
		}
	}
	data, err := json.Marshal(part)
	applied.State = maphash.Bytes(seed, data)
	return applied, err
}

func (a *application) remember(result client.Object) error {
	applied, err := a.describe(result)
	if err == nil {
		memory.Remember(a.ref, applied)
	}
	return err
}

func (a *application) remembered() bool { return len(memory.Applies(a.ref, a.hash)) > 0 }

func (a *application) unchanged(stored client.Object) bool {
	last := memory.Applies(a.ref, a.hash)
	if len(last) == 0 || memory.InDoubt(a.ref, stored.GetUID()) {
		return false
	}
	now, err := a.describe(stored)
	return err == nil && slices.ContainsFunc(last, func(then memory.Applied) bool {
		if len(stored.GetManagedFields()) == 0 {
			then.Fields = 0 // the cache strips them
		}
		return then == now
	})
}
