//go:build inputs

package realapis

// These imports keep the inputs, and all that their output needs, in go.mod and go.sum.
import (
	_ "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	_ "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1alpha1"
	_ "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1beta1"
	_ "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	_ "sigs.k8s.io/cluster-api/api/core/v1beta2"
	_ "sigs.k8s.io/cluster-api/api/runtime/catalog"
	_ "sigs.k8s.io/gateway-api/applyconfiguration"

	_ "github.com/opsgen/opsgen/runtime/write"
)
