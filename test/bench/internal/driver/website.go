package driver

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	webv1 "github.com/opsgen/opsgen/examples/api/v1"
	"github.com/opsgen/opsgen/examples/bench/internal/website"
)

// siteUsers changes and checks Websites.
type siteUsers struct {
	population
	quirk website.Quirk
	image string // what an edit sets; it differs for each peer, since peers may share their sites

	quarantined bool
	sessionKeys map[string]string // as first seen, by site
}

func (u *siteUsers) change(ctx context.Context, step Step) (changes, error) {
	if step == Churn {
		return u.churn(ctx)
	}
	u.quarantined = u.quarantined || step == EditStatus
	return u.each(ctx, func(ctx context.Context, meta metav1.ObjectMeta) error { return u.edit(ctx, step, meta) })
}

func (u *siteUsers) edit(ctx context.Context, step Step, meta metav1.ObjectMeta) error {
	site := &webv1.Website{ObjectMeta: meta}
	const index = `{"name":"index","html":"<p>Hello"}`
	switch step {
	case Create:
		site.Spec = webv1.WebsiteSpec{Image: "nginx:1", Replicas: 2, Pages: []webv1.Page{{Name: "index", HTML: "<p>Hello"}}}
		return u.client.Create(ctx, site)
	case EditImage:
		return u.client.Patch(ctx, site, mergePatch(`{"spec":{"image":%q}}`, u.image))
	case AddPages:
		return u.client.Patch(ctx, site, mergePatch(`{"spec":{"pages":[%s,{"name":"a","html":"<p>A"},{"name":"b","html":"<p>B"}]}}`, index))
	case RemovePages:
		return u.client.Patch(ctx, site, mergePatch(`{"spec":{"pages":[%s]}}`, index))
	case EditLabel:
		return u.client.Patch(ctx, site, mergePatch(`{"metadata":{"labels":{"team":"web"}}}`))
	case DriftChild:
		drift := `[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"drifted"}]`
		return u.client.Patch(ctx, &appsv1.Deployment{ObjectMeta: meta}, client.RawPatch(types.JSONPatchType, []byte(drift)))
	case EditStatus:
		quarantine := `[{"op":"add","path":"/status/conditions/-","value":
			{"type":"Quarantined","status":"True","reason":"Malware","message":"","lastTransitionTime":"2020-01-01T00:00:00Z"}}]`
		return u.client.Status().Patch(ctx, site, client.RawPatch(types.JSONPatchType, []byte(quarantine)))
	}
	return fmt.Errorf("a Website has no step %q", step)
}

// churn edits the last site's spec between two waves of changes to the status
// of all the other sites' Deployments. The first wave fills the queue.
func (u *siteUsers) churn(ctx context.Context) (changes, error) {
	rest := u.population
	rest.size--
	wave := func(ready int) error {
		_, err := rest.each(ctx, func(ctx context.Context, meta metav1.ObjectMeta) error {
			return u.client.Status().Patch(ctx, &appsv1.Deployment{ObjectMeta: meta}, mergePatch(`{"status":{"replicas":2,"readyReplicas":%d}}`, ready))
		})
		return err
	}
	if err := wave(1); err != nil {
		return changes{}, err
	}
	edited := u.meta(rest.size)
	made := changes{count: 2*rest.size + 1, start: time.Now(), focus: edited.Name}
	if err := u.edit(ctx, EditImage, edited); err != nil {
		return made, err
	}
	return made, wave(2)
}
