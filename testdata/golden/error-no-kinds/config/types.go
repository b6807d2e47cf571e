package config

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +kubebuilder:object:root=true

// Config has no object metadata.
type Config struct {
	metav1.TypeMeta `json:",inline"`
}
