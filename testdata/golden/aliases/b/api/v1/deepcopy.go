package v1

import "k8s.io/apimachinery/pkg/runtime"

// Shallow copies are enough for the golden output to compile.

func (in *Banana) DeepCopyObject() runtime.Object { return new(*in) }
