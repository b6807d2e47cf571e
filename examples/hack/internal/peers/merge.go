package peers

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

// The merge functions copy what the operator owns onto a stored child. They
// leave the server's defaults alone, or every pass would find a difference.

func mergeConfigMap(have, want *corev1.ConfigMap) { have.Data = want.Data }

func mergeDeployment(have, want *appsv1.Deployment) { mergeDeploymentSpec(&have.Spec, &want.Spec) }

func mergeDeploymentSpec(have, want *appsv1.DeploymentSpec) {
	have.Replicas = want.Replicas
	if !equality.Semantic.DeepDerivative(&want.Template, &have.Template) {
		have.Template = want.Template
	}
}

func mergeService(have, want *corev1.Service) { mergeServiceSpec(&have.Spec, &want.Spec) }

func mergeServiceSpec(have, want *corev1.ServiceSpec) {
	have.Selector, have.Ports = want.Selector, want.Ports
}
