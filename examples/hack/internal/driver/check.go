package driver

import (
	"context"
	"errors"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	webv1 "github.com/opsgen/opsgen/examples/api/v1"
)

// check reads the server and counts wrong sites and surplus children. It shares
// no code with the operators, so that it cannot share their mistakes.
func (t *trial) check(ctx context.Context, step Step) (missed, duplicates int, err error) {
	var (
		sites       webv1.WebsiteList
		configMaps  corev1.ConfigMapList
		deployments appsv1.DeploymentList
		services    corev1.ServiceList
	)
	for _, list := range []client.ObjectList{&sites, &configMaps, &deployments, &services} {
		err = errors.Join(err, t.others.List(ctx, list, client.InNamespace(t.namespace)))
	}
	if step == Delete || err != nil {
		return len(sites.Items), 0, err
	}

	configMap, deployment, service := byName(configMaps.Items), byName(deployments.Items), byName(services.Items)
	generated := map[string]int{}
	for _, c := range configMaps.Items {
		generated[c.GenerateName]++
	}
	missed = t.Objects
	for _, site := range sites.Items {
		n := generated[site.Name+"-"]
		duplicates += max(n-1, 0)
		d := deployment[site.Name]
		if childrenRight(&site, configMap[site.Name], d, service[site.Name]) && t.statusRight(&site, d) &&
			slices.Contains(site.Finalizers, webv1.Finalizer) && (n > 0) == (t.Quirk == GeneratedChild) {
			missed--
		}
	}
	return missed, duplicates, nil
}

func childrenRight(site *webv1.Website, c *corev1.ConfigMap, d *appsv1.Deployment, s *corev1.Service) bool {
	if c == nil || d == nil || s == nil {
		return false
	}
	for _, child := range []client.Object{c, d, s} {
		if !metav1.IsControlledBy(child, site) || !maps.Equal(child.GetLabels(), site.Labels) {
			return false
		}
	}
	replicas := site.Spec.Replicas
	if meta.IsStatusConditionTrue(site.Status.Conditions, webv1.Quarantined) {
		replicas = 0
	}
	return c.Data["index.html"] == site.Spec.Content && maps.Equal(s.Spec.Selector, d.Spec.Template.Labels) &&
		*d.Spec.Replicas == replicas && d.Spec.Template.Spec.Containers[0].Image == site.Spec.Image
}

func (t *trial) statusRight(site *webv1.Website, d *appsv1.Deployment) bool {
	s := site.Status
	for kind, reason := range t.foreign {
		if c := meta.FindStatusCondition(s.Conditions, kind); c == nil || c.Reason != reason {
			return false
		}
	}
	ready := d.Status.ReadyReplicas >= site.Spec.Replicas && !meta.IsStatusConditionTrue(s.Conditions, webv1.Quarantined)
	return s.ObservedGeneration == site.Generation && s.ReadyReplicas == d.Status.ReadyReplicas &&
		meta.IsStatusConditionTrue(s.Conditions, webv1.Ready) == ready &&
		meta.IsStatusConditionTrue(s.Conditions, webv1.Monitored) == (t.Quirk != Failing)
}

func byName[T any, P interface {
	*T
	client.Object
}](items []T) map[string]P {
	index := make(map[string]P, len(items))
	for i := range items {
		item := P(&items[i])
		index[item.GetName()] = item
	}
	return index
}
