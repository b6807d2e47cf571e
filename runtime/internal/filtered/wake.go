package filtered

import "sigs.k8s.io/controller-runtime/pkg/client"

// Wake is a client option that changes no request, and asks for another pass.
type Wake struct{}

func (Wake) wakes() {}

// ApplyToCreate implements client.CreateOption.
func (Wake) ApplyToCreate(*client.CreateOptions) {}

// ApplyToUpdate implements client.UpdateOption.
func (Wake) ApplyToUpdate(*client.UpdateOptions) {}

// ApplyToPatch implements client.PatchOption.
func (Wake) ApplyToPatch(*client.PatchOptions) {}

// ApplyToApply implements client.ApplyOption.
func (Wake) ApplyToApply(*client.ApplyOptions) {}

// ApplyToSubResourceUpdate implements client.SubResourceUpdateOption.
func (Wake) ApplyToSubResourceUpdate(*client.SubResourceUpdateOptions) {}

// ApplyToSubResourcePatch implements client.SubResourcePatchOption.
func (Wake) ApplyToSubResourcePatch(*client.SubResourcePatchOptions) {}

// ApplyToSubResourceApply implements client.SubResourceApplyOption.
func (Wake) ApplyToSubResourceApply(*client.SubResourceApplyOptions) {}
