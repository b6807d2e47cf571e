package v1

import "k8s.io/apimachinery/pkg/runtime"

// Shallow copies are enough for the golden output to compile.

func (in *Inherited) DeepCopyObject() runtime.Object { return new(*in) }
func (in *Instance) DeepCopyObject() runtime.Object  { return new(*in) }
func (in *Shadowing) DeepCopyObject() runtime.Object { return new(*in) }
func (in *Indirect) DeepCopyObject() runtime.Object  { return new(*in) }
