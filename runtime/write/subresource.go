package write

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/window"
)

// The generator learns of a status subresource from markers. If a hand-written CRD
// has one that they do not show, the server drops status from a write without a word.

func (op *operation) hiddenSubresource() error {
	return op.errorf("the server ignored the change to status; if the kind has a status subresource, " +
		"generate it with the option status=true and use the status methods")
}

// statusIgnored reports whether a write to the main resource meant to change status, and did not.
func (op *operation) statusIgnored(stored, want, res client.Object) bool {
	return !op.status && op.sections&window.Status != 0 &&
		fields.Differ(stored, want, window.Status) && !fields.Differ(stored, res, window.Status)
}

// statusUnowned reports whether an apply to the main resource had a status, and came to own none of it.
func (a *application) statusUnowned(res client.Object) bool {
	if status, _ := a.body["status"].(fields.Tree); a.status || len(status) == 0 || len(res.GetManagedFields()) == 0 {
		return false
	}
	owned, err := fields.OwnedBy(res.GetManagedFields(), a.owns)
	return err == nil && owned["f:status"] == nil
}
