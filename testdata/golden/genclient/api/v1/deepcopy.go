package v1

import "k8s.io/apimachinery/pkg/runtime"

// Shallow copies are enough for the golden output to compile.

func (in *Plain) DeepCopyObject() runtime.Object      { return new(*in) }
func (in *PlainList) DeepCopyObject() runtime.Object  { return new(*in) }
func (in *NoStatus) DeepCopyObject() runtime.Object   { return new(*in) }
func (in *ReadOnly) DeepCopyObject() runtime.Object   { return new(*in) }
func (in *Immutable) DeepCopyObject() runtime.Object  { return new(*in) }
func (in *Body) DeepCopyObject() runtime.Object       { return new(*in) }
func (in *Custom) DeepCopyObject() runtime.Object     { return new(*in) }
func (in *Legacy) DeepCopyObject() runtime.Object     { return new(*in) }
func (in *LegacyList) DeepCopyObject() runtime.Object { return new(*in) }
