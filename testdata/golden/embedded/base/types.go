package base

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

type Resource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec,omitempty"`
	Status Status `json:"status,omitempty"`
}

type Of[S, T any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   S `json:"spec,omitempty"`
	Status T `json:"status,omitempty"`
}

type Spec struct {
	Size int `json:"size"`
}

type Status struct {
	Ready bool `json:"ready"`
}
