package driver

import (
	"context"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	webv1 "github.com/opsgen/opsgen/examples/api/v1"
	"github.com/opsgen/opsgen/examples/bench/internal/website"
)

func (u *siteUsers) check(ctx context.Context) (faults, error) {
	var (
		sites       webv1.WebsiteList
		secrets     corev1.SecretList
		configMaps  corev1.ConfigMapList
		services    corev1.ServiceList
		deployments appsv1.DeploymentList
	)
	if err := u.list(ctx, &sites, &secrets, &configMaps, &services, &deployments); err != nil {
		return faults{}, err
	}
	secretsOf, configMapsOf := byOwner(secrets.Items), byOwner(configMaps.Items)
	servicesOf, deploymentsOf := byOwner(services.Items), byOwner(deployments.Items)

	found := faults{missed: u.size}
	for _, site := range sites.Items {
		named := slices.DeleteFunc(slices.Clone(secretsOf[site.UID]), func(s *corev1.Secret) bool { return s.GenerateName != "" })
		generated := len(secretsOf[site.UID]) - len(named)
		found.duplicates += max(generated-1, 0)
		u.noteSessionKeys(named)

		pages := configMapsOf[site.UID]
		right := slices.Contains(site.Finalizers, webv1.Finalizer) &&
			(generated > 0) == (u.quirk == website.GeneratedChild) &&
			pagesRight(&site, pages) &&
			one(named, u.keyKept) &&
			one(servicesOf[site.UID], func(s *corev1.Service) bool { return hasLabels(s, site.Labels) }) &&
			one(deploymentsOf[site.UID], func(d *appsv1.Deployment) bool { return u.deploymentRight(&site, d, pages) && u.statusRight(&site, d) })
		if right {
			found.missed--
		}
	}
	return found, nil
}

func (u *siteUsers) noteSessionKeys(secrets []*corev1.Secret) {
	for _, s := range secrets {
		if u.sessionKeys[s.Name] == "" {
			u.sessionKeys[s.Name] = string(s.Data["SESSION_KEY"])
		}
	}
}

func (u *siteUsers) keyKept(s *corev1.Secret) bool {
	key := string(s.Data["SESSION_KEY"])
	return key != "" && key == u.sessionKeys[s.Name]
}

func pagesRight(site *webv1.Website, pages []*corev1.ConfigMap) bool {
	want, have := map[string]string{}, map[string]string{}
	for _, page := range site.Spec.Pages {
		want[page.Name+".html"] = page.HTML
	}
	for _, page := range pages {
		if !hasLabels(page, site.Labels) {
			return false
		}
		maps.Copy(have, page.Data)
	}
	return len(pages) == len(want) && maps.Equal(have, want)
}

func (u *siteUsers) deploymentRight(site *webv1.Website, d *appsv1.Deployment, pages []*corev1.ConfigMap) bool {
	pod := d.Spec.Template.Spec
	var mounted, stored []string
	for _, source := range pod.Volumes[0].Projected.Sources {
		mounted = append(mounted, source.ConfigMap.Name)
	}
	slices.Sort(mounted) // as the server lists them
	for _, page := range pages {
		stored = append(stored, page.Name)
	}
	replicas := site.Spec.Replicas
	if u.quarantined {
		replicas = 0
	}
	return hasLabels(d, site.Labels) && *d.Spec.Replicas == replicas && pod.Containers[0].Image == site.Spec.Image && slices.Equal(mounted, stored)
}

func (u *siteUsers) statusRight(site *webv1.Website, d *appsv1.Deployment) bool {
	s := site.Status
	ready := d.Status.ReadyReplicas >= site.Spec.Replicas && !u.quarantined
	return s.ObservedGeneration == site.Generation && s.ReadyReplicas == d.Status.ReadyReplicas &&
		meta.IsStatusConditionTrue(s.Conditions, webv1.Ready) == ready &&
		meta.IsStatusConditionTrue(s.Conditions, webv1.Quarantined) == u.quarantined &&
		meta.IsStatusConditionTrue(s.Conditions, webv1.Monitored) == (u.quirk != website.Failing)
}

func hasLabels(child client.Object, want map[string]string) bool {
	for key, value := range want {
		if child.GetLabels()[key] != value {
			return false
		}
	}
	return true
}
