// Package desired computes what a Website calls for. It does no I/O.
package desired

import (
	"maps"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	webv1 "github.com/opsgen/opsgen/examples/api/v1"
)

// ChildMeta gives a child the site's name and labels, and the site as its owner.
func ChildMeta(site *webv1.Website) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace:       site.Namespace,
		Name:            site.Name,
		Labels:          maps.Clone(site.Labels),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(site, webv1.GroupVersion.WithKind("Website"))},
	}
}

// Selector returns the labels of the site's pods.
func Selector(site *webv1.Website) map[string]string {
	return map[string]string{"web.example.com/site": site.Name}
}

// ConfigMap holds the page.
func ConfigMap(site *webv1.Website) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: ChildMeta(site), Data: map[string]string{"index.html": site.Spec.Content}}
}

// Service exposes the servers.
func Service(site *webv1.Website) *corev1.Service {
	return &corev1.Service{ObjectMeta: ChildMeta(site), Spec: corev1.ServiceSpec{
		Selector: Selector(site),
		Ports:    []corev1.ServicePort{{Port: 80, TargetPort: intstr.FromInt32(80), Protocol: corev1.ProtocolTCP}},
	}}
}

// Deployment runs the servers, or none while the site is quarantined.
func Deployment(site *webv1.Website) *appsv1.Deployment {
	replicas := site.Spec.Replicas
	if meta.IsStatusConditionTrue(site.Status.Conditions, webv1.Quarantined) {
		replicas = 0
	}
	return &appsv1.Deployment{ObjectMeta: ChildMeta(site), Spec: appsv1.DeploymentSpec{
		Replicas: &replicas,
		Selector: &metav1.LabelSelector{MatchLabels: Selector(site)},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: Selector(site)},
			Spec: corev1.PodSpec{
				Containers: []corev1.Container{{
					Name:         "server",
					Image:        site.Spec.Image,
					VolumeMounts: []corev1.VolumeMount{{Name: "content", MountPath: "/usr/share/nginx/html"}},
				}},
				Volumes: []corev1.Volume{{Name: "content", VolumeSource: corev1.VolumeSource{
					ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: site.Name}},
				}}},
			},
		},
	}}
}

// Observed is what one pass found out.
type Observed struct {
	Site         *webv1.Website
	Deployment   *appsv1.Deployment
	RegisteredAt time.Time
	RegisterErr  error
}

// SetStatus writes the findings into s and leaves others' conditions alone.
func (o Observed) SetStatus(s *webv1.WebsiteStatus) {
	s.ObservedGeneration = o.Site.Generation
	s.ReadyReplicas = o.Deployment.Status.ReadyReplicas
	set := func(kind string, status metav1.ConditionStatus, reason, message string) {
		meta.SetStatusCondition(&s.Conditions, metav1.Condition{
			Type: kind, Status: status, Reason: reason, Message: message, ObservedGeneration: o.Site.Generation,
		})
	}

	switch {
	case meta.IsStatusConditionTrue(s.Conditions, webv1.Quarantined):
		set(webv1.Ready, metav1.ConditionFalse, "Quarantined", "The site is not served.")
	case s.ReadyReplicas < o.Site.Spec.Replicas:
		set(webv1.Ready, metav1.ConditionFalse, "Starting", "Some replicas are not ready.")
	default:
		set(webv1.Ready, metav1.ConditionTrue, "Serving", "")
	}

	if o.RegisterErr != nil {
		set(webv1.Monitored, metav1.ConditionFalse, "Failed", o.RegisterErr.Error())
		return
	}
	set(webv1.Monitored, metav1.ConditionTrue, "Registered", "")
	s.RegisteredAt = &metav1.MicroTime{Time: o.RegisteredAt.Truncate(time.Microsecond)}
}
