package write

import (
	"slices"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// probe is a client option that learns whether a request ended up a dry run. A
// wrapping client adds that option after ours, and the answer to a delete or a
// no-op does not show it, so probe keeps a pointer to the options it was applied to.
type probe struct {
	// force makes the request a dry run.
	force bool
	seen  []*[]string
	owner *string
}

// manager returns the field manager of a patch or apply.
func (p *probe) manager() string { return ptr.Deref(p.owner, "") }

func (p *probe) dryRun() bool {
	return p.force || slices.ContainsFunc(p.seen, func(dryRun *[]string) bool { return len(*dryRun) > 0 })
}

func (p *probe) watch(dryRun *[]string) {
	if p.seen = append(p.seen, dryRun); p.force {
		*dryRun = []string{"All"}
	}
}

func (p *probe) ApplyToCreate(o *client.CreateOptions) {
	p.watch(&o.DryRun)
}

func (p *probe) ApplyToUpdate(o *client.UpdateOptions) {
	p.watch(&o.DryRun)
}

func (p *probe) ApplyToPatch(o *client.PatchOptions) {
	p.owner = &o.FieldManager
	p.watch(&o.DryRun)
}

func (p *probe) ApplyToApply(o *client.ApplyOptions) {
	p.owner = &o.FieldManager
	p.watch(&o.DryRun)
}

func (p *probe) ApplyToDelete(o *client.DeleteOptions) {
	p.watch(&o.DryRun)
}

func (p *probe) ApplyToSubResourceUpdate(o *client.SubResourceUpdateOptions) {
	p.ApplyToUpdate(&o.UpdateOptions)
}

func (p *probe) ApplyToSubResourcePatch(o *client.SubResourcePatchOptions) {
	p.ApplyToPatch(&o.PatchOptions)
}

func (p *probe) ApplyToSubResourceApply(o *client.SubResourceApplyOptions) {
	p.ApplyToApply(&o.ApplyOptions)
}
