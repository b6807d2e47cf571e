// Package desired computes what a Website calls for. It does no I/O.
package desired

import (
	"crypto/rand"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	webv1 "github.com/opsgen/opsgen/examples/api/v1"
)

// Selector returns the labels of the site's pods.
func Selector(site *webv1.Website) map[string]string {
	return map[string]string{"web.example.com/site": site.Name}
}

// childMeta gives a child the site's own labels, and those of its selector.
func childMeta(site *webv1.Website, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: site.Namespace, Name: name, Labels: labels.Merge(site.Labels, Selector(site))}
}

// pageName joins with a dot, which no page's name has, so that two sites cannot collide.
func pageName(site *webv1.Website, page webv1.Page) string { return site.Name + "." + page.Name }

// Pages returns a ConfigMap for each page.
func Pages(site *webv1.Website) []*corev1.ConfigMap {
	var pages []*corev1.ConfigMap
	for _, page := range site.Spec.Pages {
		pages = append(pages, &corev1.ConfigMap{
			ObjectMeta: childMeta(site, pageName(site, page)),
			Data:       map[string]string{page.Name + ".html": page.HTML},
		})
	}
	return pages
}

// Secret names the Secret whose keys become the servers' environment.
func Secret(site *webv1.Website) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: site.Namespace, Name: site.Name}}
}

// EnsureSessionKey gives an empty Secret a random key. A second key would end every session.
func EnsureSessionKey(secret *corev1.Secret) error {
	if len(secret.Data) == 0 {
		secret.Data = map[string][]byte{"SESSION_KEY": []byte(rand.Text())}
	}
	return nil
}

// Service exposes the servers.
func Service(site *webv1.Website) *corev1.Service {
	return &corev1.Service{ObjectMeta: childMeta(site, site.Name), Spec: corev1.ServiceSpec{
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
	var pages []corev1.VolumeProjection
	for _, page := range site.Spec.Pages {
		name := corev1.LocalObjectReference{Name: pageName(site, page)}
		pages = append(pages, corev1.VolumeProjection{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: name}})
	}
	secret := &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: Secret(site).Name}}
	return &appsv1.Deployment{ObjectMeta: childMeta(site, site.Name), Spec: appsv1.DeploymentSpec{
		Replicas: &replicas,
		Selector: &metav1.LabelSelector{MatchLabels: Selector(site)},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: Selector(site)},
			Spec: corev1.PodSpec{
				Containers: []corev1.Container{{
					Name:         "server",
					Image:        site.Spec.Image,
					EnvFrom:      []corev1.EnvFromSource{{SecretRef: secret}},
					VolumeMounts: []corev1.VolumeMount{{Name: "content", MountPath: "/usr/share/nginx/html"}},
				}},
				Volumes: []corev1.Volume{{Name: "content", VolumeSource: corev1.VolumeSource{
					Projected: &corev1.ProjectedVolumeSource{Sources: pages},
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
