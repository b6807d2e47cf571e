package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +kubebuilder:object:root=true

// Tree refers to itself in its spec and by embedding.
type Tree struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec  Node `json:"spec,omitempty"`
	*Link `json:",inline"`
}

type Node struct {
	Children []Node `json:"children"`
	Owner    *Tree  `json:"owner"`
}

type Link struct {
	*Link `json:",inline"`
}
