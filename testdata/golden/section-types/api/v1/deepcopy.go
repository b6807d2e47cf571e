package v1

import "k8s.io/apimachinery/pkg/runtime"

// Shallow copies are enough for the golden output to compile.

func (in *Aliased) DeepCopyObject() runtime.Object  { return new(*in) }
func (in *Generic) DeepCopyObject() runtime.Object  { return new(*in) }
func (in *Foreign) DeepCopyObject() runtime.Object  { return new(*in) }
func (in *Private) DeepCopyObject() runtime.Object  { return new(*in) }
func (in *Internal) DeepCopyObject() runtime.Object { return new(*in) }
