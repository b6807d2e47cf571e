package v1

import "k8s.io/apimachinery/pkg/runtime"

// Shallow copies are enough for the golden output to compile.

func (in *Éclair) DeepCopyObject() runtime.Object     { return new(*in) }
func (in *ÉclairList) DeepCopyObject() runtime.Object { return new(*in) }
func (in *Ω) DeepCopyObject() runtime.Object          { return new(*in) }
func (in *Café) DeepCopyObject() runtime.Object       { return new(*in) }
func (in *Élégy) DeepCopyObject() runtime.Object      { return new(*in) }
func (in *Pastry) DeepCopyObject() runtime.Object     { return new(*in) }
