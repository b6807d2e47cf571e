package v1

import "k8s.io/apimachinery/pkg/runtime"

// Shallow copies are enough for the golden output to compile.

func (in *Allow) DeepCopyObject() runtime.Object     { return new(*in) }
func (in *AllowList) DeepCopyObject() runtime.Object { return new(*in) }
func (in *Deny) DeepCopyObject() runtime.Object      { return new(*in) }
