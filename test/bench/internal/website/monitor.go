package website

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	webv1 "github.com/opsgen/opsgen/examples/api/v1"
	"github.com/opsgen/opsgen/examples/internal/desired"
)

// Quirk is something unusual that the operator's monitor makes it do.
type Quirk string

// The quirks.
const (
	Heartbeat      Quirk = "heartbeat"       // every reconcile puts a new time in the status
	Failing        Quirk = "failing"         // every reconcile fails, and puts a new message in the status
	GeneratedChild Quirk = "generated-child" // each site also has a Secret with a generated name
)

// Restless reports whether an operator with this quirk may never come to rest.
func (q Quirk) Restless() bool { return q == Heartbeat || q == Failing }

// Monitor stands in for the example's monitoring system.
type Monitor struct {
	Quirk Quirk
	// Client is used for a generated child.
	Client client.Client
}

// Register implements the example's Monitor.
func (m Monitor) Register(ctx context.Context, site *webv1.Website) (time.Time, error) {
	switch m.Quirk {
	case Heartbeat:
		return time.Now(), nil
	case Failing:
		return time.Time{}, fmt.Errorf("request %d timed out", time.Now().UnixNano())
	case GeneratedChild:
		return site.CreationTimestamp.Time, m.ensureGenerated(ctx, site)
	}
	return site.CreationTimestamp.Time, nil
}

// Deregister implements the example's Monitor, which here keeps nothing.
func (Monitor) Deregister(context.Context, *webv1.Website) error { return nil }

// ensureGenerated gives site one child with a generated name, as a ReplicaSet
// does pods. The server cannot refuse a second, so a stale cache duplicates it.
func (m Monitor) ensureGenerated(ctx context.Context, site *webv1.Website) error {
	var have corev1.SecretList
	if err := m.Client.List(ctx, &have, client.InNamespace(site.Namespace), client.MatchingLabels(desired.Selector(site))); err != nil {
		return err
	}
	if len(have.Items) > 0 {
		return nil
	}
	child := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: site.Namespace, GenerateName: site.Name + "-", Labels: desired.Selector(site)}}
	if err := ctrl.SetControllerReference(site, child, m.Client.Scheme()); err != nil {
		return err
	}
	return m.Client.Create(ctx, child)
}
