package v1

import "k8s.io/apimachinery/pkg/runtime"

// Shallow copies are enough for the golden output to compile.

func (in *Widget) DeepCopyObject() runtime.Object     { return new(*in) }
func (in *WidgetList) DeepCopyObject() runtime.Object { return new(*in) }
