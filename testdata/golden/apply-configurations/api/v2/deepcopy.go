package v2

import "k8s.io/apimachinery/pkg/runtime"

// Shallow copies are enough for the golden output to compile.

func (in *Moved) DeepCopyObject() runtime.Object { return new(*in) }
