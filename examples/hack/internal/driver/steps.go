package driver

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	webv1 "github.com/opsgen/opsgen/examples/api/v1"
	"github.com/opsgen/opsgen/runtime/opstest"
)

// Step is something that others do to every site while the operator is at rest.
type Step string

// The steps.
const (
	Create          Step = "create"
	EditSpec        Step = "spec edit"
	EditLabel       Step = "label edit"
	EditStatus      Step = "status edit"       // a scanner quarantines the site
	EditChildStatus Step = "child status edit" // the Deployment becomes ready
	DriftChild      Step = "child drift"       // the Deployment's image is changed
	DeleteChild     Step = "child deleted"
	Delete          Step = "delete"
	Resync          Step = "resync"     // every site is delivered again, unchanged
	Contend         Step = "contention" // several writers edit each site at once
)

const (
	writers     = 4
	writerEdits = 60 // by each writer in Contend
)

// change makes the step's changes and returns how many there were.
func (t *trial) change(ctx context.Context, step Step) (int, error) {
	if step == Resync {
		return t.Objects, t.resync(ctx)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	changes := 0
	for i := range t.Objects {
		meta := metav1.ObjectMeta{Namespace: t.namespace, Name: fmt.Sprintf("site%d", i)}
		if step != Contend {
			changes++
			group.Go(func() error { return t.edit(ctx, step, meta) })
			continue
		}
		for writer := range writers {
			changes += writerEdits
			group.Go(func() error { return t.contend(ctx, meta, writer) })
		}
	}
	return changes, group.Wait()
}

func (t *trial) edit(ctx context.Context, step Step, meta metav1.ObjectMeta) error {
	site, deployment := &webv1.Website{ObjectMeta: meta}, &appsv1.Deployment{ObjectMeta: meta}
	switch step {
	case Create:
		site.Spec = webv1.WebsiteSpec{Image: "nginx:1", Replicas: 2, Content: "<p>" + strings.Repeat("x", t.Bytes)}
		return t.others.Create(ctx, site)
	case EditSpec:
		return t.others.Patch(ctx, site, mergePatch(`{"spec":{"image":"nginx:2"}}`))
	case EditLabel:
		return t.others.Patch(ctx, site, mergePatch(`{"metadata":{"labels":{"team":"web"}}}`))
	case EditStatus:
		return t.setCondition(ctx, site, webv1.Quarantined, "Malware")
	case EditChildStatus:
		return t.others.Status().Patch(ctx, deployment, mergePatch(`{"status":{"replicas":2,"readyReplicas":2}}`))
	case DriftChild:
		return t.others.Patch(ctx, deployment, client.RawPatch(types.JSONPatchType,
			[]byte(`[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"drifted"}]`)))
	case DeleteChild:
		return t.others.Delete(ctx, &corev1.ConfigMap{ObjectMeta: meta})
	case Delete:
		return t.others.Delete(ctx, site)
	}
	return fmt.Errorf("unknown step %q", step)
}

// contend edits a site's spec, labels and status in turn, as fast as it can.
func (t *trial) contend(ctx context.Context, meta metav1.ObjectMeta, writer int) (err error) {
	for i := 0; i < writerEdits && err == nil; i++ {
		site := &webv1.Website{ObjectMeta: meta}
		switch i % 3 {
		case 0:
			err = t.others.Patch(ctx, site, mergePatch(fmt.Sprintf(`{"spec":{"image":"nginx:%d.%d"}}`, writer, i)))
		case 1:
			err = t.others.Patch(ctx, site, mergePatch(fmt.Sprintf(`{"metadata":{"labels":{"writer%d":"%d"}}}`, writer, i)))
		case 2:
			err = t.setCondition(ctx, site, fmt.Sprintf("Writer%d", writer), fmt.Sprintf("Edit%d", i))
		}
	}
	return err
}

// setCondition sets a condition that the operator must leave as it is.
func (t *trial) setCondition(ctx context.Context, site *webv1.Website, kind, reason string) error {
	t.mu.Lock()
	t.foreign[kind] = reason
	t.mu.Unlock()
	body := fmt.Appendf(nil, `{"apiVersion":%q,"kind":"Website","status":{"conditions":[
		{"type":%q,"reason":%q,"status":"True","message":"","lastTransitionTime":"2020-01-01T00:00:00Z"}]}}`,
		webv1.GroupVersion, kind, reason)
	return t.others.Status().Patch(ctx, site, client.RawPatch(types.ApplyPatchType, body), client.FieldOwner(kind), client.ForceOwnership)
}

func mergePatch(body string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(body)) }

// resync forces a relist, which hands each unchanged site to the handlers just
// as a periodic resync does, but when the benchmark chooses.
func (t *trial) resync(ctx context.Context) error {
	t.wire.Relist("websites")
	return wait.PollUntilContextTimeout(ctx, poll, time.Minute, true, func(context.Context) (bool, error) {
		return len(t.wire.Requests().Where(opstest.Request{Verb: "watch"})) > 0, nil
	})
}
