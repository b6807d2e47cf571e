package v1

import "k8s.io/apimachinery/pkg/runtime"

// Shallow copies are enough for the golden output to compile.

func (in *Payload) DeepCopyObject() runtime.Object { return new(*in) }
func (in *Extra) DeepCopyObject() runtime.Object   { return new(*in) }
func (in *Pointer) DeepCopyObject() runtime.Object { return new(*in) }
func (in *Renamed) DeepCopyObject() runtime.Object { return new(*in) }
func (in *Empty) DeepCopyObject() runtime.Object   { return new(*in) }
