package v1

import "k8s.io/apimachinery/pkg/runtime"

// Shallow copies are enough for the golden output to compile.

func (in *InDoc) DeepCopyObject() runtime.Object   { return new(*in) }
func (in *Split) DeepCopyObject() runtime.Object   { return new(*in) }
func (in *TooFar) DeepCopyObject() runtime.Object  { return new(*in) }
func (in *Grouped) DeepCopyObject() runtime.Object { return new(*in) }
