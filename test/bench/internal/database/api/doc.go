// Package api holds the kinds of the benchmark's database operator.
//
// +kubebuilder:object:generate=true
// +groupName=bench.opsgen.example
// +versionName=v1
package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate go tool controller-gen object crd paths=. output:crd:dir=../crd

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "bench.opsgen.example", Version: "v1"}

// AddToScheme registers this API's kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, &Database{}, &DatabaseList{}, &BackupSchedule{}, &BackupScheduleList{})
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
