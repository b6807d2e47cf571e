package driver

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsgen/opsgen/examples/bench/internal/database/api"
)

// databaseUsers changes and checks Databases.
type databaseUsers struct{ population }

func (u databaseUsers) change(ctx context.Context, step Step) (changes, error) {
	return u.each(ctx, func(ctx context.Context, meta metav1.ObjectMeta) error {
		db := &api.Database{ObjectMeta: meta}
		switch step {
		case Create:
			db.Spec = api.DatabaseSpec{Version: "1", Servers: 2, Proxies: 2}
			return u.client.Create(ctx, db)
		case ScaleUp:
			return u.client.Patch(ctx, db, mergePatch(`{"spec":{"servers":3,"proxies":3}}`))
		case Upgrade:
			return u.client.Patch(ctx, db, mergePatch(`{"spec":{"version":"2"}}`))
		case ScaleDown:
			return u.client.Patch(ctx, db, mergePatch(`{"spec":{"servers":2,"proxies":2}}`))
		}
		return fmt.Errorf("a Database has no step %q", step)
	})
}

func (u databaseUsers) check(ctx context.Context) (faults, error) {
	var (
		databases    api.DatabaseList
		configMaps   corev1.ConfigMapList
		secrets      corev1.SecretList
		services     corev1.ServiceList
		schedules    api.BackupScheduleList
		statefulSets appsv1.StatefulSetList
		deployments  appsv1.DeploymentList
		jobs         batchv1.JobList
	)
	if err := u.list(ctx, &databases, &configMaps, &secrets, &services, &schedules, &statefulSets, &deployments, &jobs); err != nil {
		return faults{}, err
	}
	configMapsOf, secretsOf, servicesOf := byOwner(configMaps.Items), byOwner(secrets.Items), byOwner(services.Items)
	schedulesOf, jobsOf := byOwner(schedules.Items), byOwner(jobs.Items)
	statefulSetsOf, deploymentsOf := byOwner(statefulSets.Items), byOwner(deployments.Items)

	found := faults{missed: u.size}
	for _, db := range databases.Items {
		right := db.Status == readyStatus(&db) &&
			one(configMapsOf[db.UID], func(c *corev1.ConfigMap) bool { return c.Data["version"] == db.Spec.Version }) &&
			one(secretsOf[db.UID], func(s *corev1.Secret) bool { return len(s.Data["url"]) > 0 }) &&
			one(servicesOf[db.UID], func(s *corev1.Service) bool { return s.Spec.Selector["database"] == db.Name }) &&
			one(schedulesOf[db.UID], func(s *api.BackupSchedule) bool { return len(s.Spec.Claims) == int(db.Spec.Servers) }) &&
			one(jobsOf[db.UID], func(j *batchv1.Job) bool { return j.Status.CompletionTime != nil }) &&
			one(statefulSetsOf[db.UID], func(s *appsv1.StatefulSet) bool { return serversRolledOut(s, db.Spec) }) &&
			one(deploymentsOf[db.UID], func(d *appsv1.Deployment) bool { return proxiesRolledOut(d, db.Spec) })
		if right {
			found.missed--
		}
	}
	return found, nil
}

func readyStatus(db *api.Database) api.DatabaseStatus {
	return api.DatabaseStatus{
		ObservedGeneration: db.Generation, Phase: api.Ready, Initialized: true,
		Servers: allPods(db.Spec.Servers), Proxies: allPods(db.Spec.Proxies),
	}
}

func allPods(n int32) api.Pods { return api.Pods{Total: n, Ready: n, Updated: n} }

func serversRolledOut(s *appsv1.StatefulSet, spec api.DatabaseSpec) bool {
	pods := api.Pods{Total: s.Status.Replicas, Ready: s.Status.ReadyReplicas, Updated: s.Status.UpdatedReplicas}
	return s.Status.ObservedGeneration == s.Generation && pods == allPods(spec.Servers) && runs(s.Spec.Template, spec.Version)
}

func proxiesRolledOut(d *appsv1.Deployment, spec api.DatabaseSpec) bool {
	pods := api.Pods{Total: d.Status.Replicas, Ready: d.Status.ReadyReplicas, Updated: d.Status.UpdatedReplicas}
	return d.Status.ObservedGeneration == d.Generation && pods == allPods(spec.Proxies) && runs(d.Spec.Template, spec.Version)
}

func runs(template corev1.PodTemplateSpec, version string) bool {
	return strings.HasSuffix(template.Spec.Containers[0].Image, ":"+version)
}
