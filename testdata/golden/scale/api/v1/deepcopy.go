package v1

import "k8s.io/apimachinery/pkg/runtime"

// Shallow copies are enough for the golden output to compile.

func (in *Pool) DeepCopyObject() runtime.Object  { return new(*in) }
func (in *Fleet) DeepCopyObject() runtime.Object { return new(*in) }
func (in *Pod) DeepCopyObject() runtime.Object   { return new(*in) }
