package v1

import "k8s.io/apimachinery/pkg/runtime"

// Shallow copies are enough for the golden output to compile.

func (in *Endpoints) DeepCopyObject() runtime.Object { return new(*in) }
func (in *Policy) DeepCopyObject() runtime.Object    { return new(*in) }
func (in *Ingress) DeepCopyObject() runtime.Object   { return new(*in) }
func (in *Gateway) DeepCopyObject() runtime.Object   { return new(*in) }
func (in *Settings) DeepCopyObject() runtime.Object  { return new(*in) }
func (in *Octopus) DeepCopyObject() runtime.Object   { return new(*in) }
func (in *Mouse) DeepCopyObject() runtime.Object     { return new(*in) }
