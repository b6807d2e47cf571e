// Package oddapi holds custom resources whose schemas and Go types make it hard
// to store what the plain client would: defaults, CEL rules, lists of every
// type, and each tag and embedding rule of encoding/json.
//
// +groupName=odd.opsgen.example
// +versionName=v1
package oddapi

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.21.0 object crd paths=. output:crd:dir=crd

import (
	"path/filepath"
	goruntime "runtime"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is where these kinds are served.
var GroupVersion = schema.GroupVersion{Group: "odd.opsgen.example", Version: "v1"}

// AddToScheme registers these kinds.
func AddToScheme(s *runtime.Scheme) {
	s.AddKnownTypes(GroupVersion, &Pump{}, &PumpList{}, &Valve{}, &ValveList{}, &Hose{}, &HoseList{}, &Meter{}, &MeterList{})
	metav1.AddToGroupVersion(s, GroupVersion)
}

// CRDs returns the folder of these kinds' definitions.
func CRDs() string {
	_, file, _, _ := goruntime.Caller(0)
	return filepath.Join(filepath.Dir(file), "crd")
}
