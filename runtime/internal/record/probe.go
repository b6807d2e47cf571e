package record

import (
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/lookup"
)

// Probe is a client option that every recorded request must be given. It sets
// what the [Writer] asks for, and learns whether the request ended up a dry run.
// A wrapping client adds that option after ours, and the answer to a delete or a
// no-op does not show it, so Probe keeps a pointer to the options it was applied to.
type Probe struct {
	forceDryRun bool
	fieldOwner  string

	dryRuns []*[]string
	manager *string
}

// Added returns opts and the probe, without touching the caller's array.
func Added[O any](opts []O, p *Probe) []O { return append(slices.Clip(opts), any(p).(O)) }

func (p *Probe) dryRun() bool {
	return p.forceDryRun || slices.ContainsFunc(p.dryRuns, func(dryRun *[]string) bool { return len(*dryRun) > 0 })
}

func attach[O any](p *Probe, options *O, dryRun *[]string, manager *string) {
	p.dryRuns, p.manager = append(p.dryRuns, dryRun), manager
	if p.fieldOwner != "" {
		*manager = p.fieldOwner
	}
	if p.forceDryRun {
		*dryRun = []string{"All"}
		lookup.NoConsistency(options) // it would wait for a version that a dry run lacks
	}
}

// ApplyToCreate implements client.CreateOption.
func (p *Probe) ApplyToCreate(o *client.CreateOptions) { attach(p, o, &o.DryRun, &o.FieldManager) }

// ApplyToUpdate implements client.UpdateOption.
func (p *Probe) ApplyToUpdate(o *client.UpdateOptions) { attach(p, o, &o.DryRun, &o.FieldManager) }

// ApplyToPatch implements client.PatchOption.
func (p *Probe) ApplyToPatch(o *client.PatchOptions) { attach(p, o, &o.DryRun, &o.FieldManager) }

// ApplyToApply implements client.ApplyOption.
func (p *Probe) ApplyToApply(o *client.ApplyOptions) { attach(p, o, &o.DryRun, &o.FieldManager) }

// ApplyToDelete implements client.DeleteOption.
func (p *Probe) ApplyToDelete(o *client.DeleteOptions) { attach(p, o, &o.DryRun, new("")) }

// ApplyToSubResourceCreate implements client.SubResourceCreateOption.
func (p *Probe) ApplyToSubResourceCreate(o *client.SubResourceCreateOptions) {
	p.ApplyToCreate(&o.CreateOptions)
}

// ApplyToSubResourceUpdate implements client.SubResourceUpdateOption.
func (p *Probe) ApplyToSubResourceUpdate(o *client.SubResourceUpdateOptions) {
	p.ApplyToUpdate(&o.UpdateOptions)
}

// ApplyToSubResourcePatch implements client.SubResourcePatchOption.
func (p *Probe) ApplyToSubResourcePatch(o *client.SubResourcePatchOptions) {
	p.ApplyToPatch(&o.PatchOptions)
}

// ApplyToSubResourceApply implements client.SubResourceApplyOption.
func (p *Probe) ApplyToSubResourceApply(o *client.SubResourceApplyOptions) {
	p.ApplyToApply(&o.ApplyOptions)
}
