package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi"
)

// A subject is one Gadget and its children as everyone but the operator sees
// them: it makes their changes, and keeps a ledger of what they wrote.
type subject struct {
	client client.Client
	key    client.ObjectKey
	tally  *tally
	// replicaSets says that the operator gives the Gadget one.
	replicaSets bool

	mu   sync.Mutex
	dice *rand.Rand
	ledger
	// retired holds the Gadgets deleted since the last rest, whose Secrets must go.
	retired []types.UID
	// report was written to the ConfigMap reportOn.
	report   string
	reportOn types.UID
	// rested holds the children at the last rest.
	rested []types.UID
	// races is how many more changes may be aimed at the operator's writes.
	races int
}

type ledger struct {
	uid                   types.UID // empty once deleted
	value, tier, approval string
	held                  bool
}

// A change returns errMoot, or the server's refusal, if it changed nothing.
type change struct {
	name   string
	weight int
	make   func(*subject, context.Context, reach) error
}

var errMoot = errors.New("nothing to change")

// A reach is how far a round's changes may go.
type reach int

const (
	// editsOnly never calls for a new Secret. While a cache is stale past the
	// gate's deadline, a create by generateName is not protected.
	editsOnly reach = iota
	// oldChildren deletes no child that is new in this round. An informer that
	// misses both its add and its delete tells no controller anything.
	oldChildren
	anything
)

var (
	edits = []change{
		{"spec", 10, (*subject).editSpec},
		{"label", 10, (*subject).editLabel},
		{"condition", 10, (*subject).editCondition},
		{"finalizer", 2, (*subject).editFinalizer},
		{"child drift", 10, (*subject).editDrift},
		{"child report", 14, (*subject).editReport},
	}
	changes = append(slices.Clip(edits),
		change{"ConfigMap deleted", 2, (*subject).deleteConfigMap},
		change{"Secret deleted", 2, (*subject).deleteSecret},
		change{"Gadget replaced", 1, (*subject).replace},
		change{"Gadget deleted", 1, (*subject).delete},
	)
	childStatus = change{"child status", 14, (*subject).editReplicaSetStatus}
	// Single changes rarely come close enough together to be coalesced.
	childStatusBurst = change{"child status, three times", 14, func(s *subject, ctx context.Context, r reach) error {
		return errors.Join(s.editReplicaSetStatus(ctx, r), s.editReplicaSetStatus(ctx, r), s.editReplicaSetStatus(ctx, r))
	}}
	revival = change{"Gadget created", 0, func(s *subject, ctx context.Context, _ reach) error { return s.create(ctx) }}
)

const foreignChanges = "foreign changes"

// change makes one change at random. The caller holds s.mu.
func (s *subject) change(ctx context.Context, r reach) (made bool, err error) {
	switch {
	case s.uid == "" && r == editsOnly:
		return false, nil
	case s.uid == "":
		return s.attempt(ctx, revival, r)
	}
	from := changes
	if r == editsOnly {
		from = edits
	}
	if s.replicaSets {
		from = append(slices.Clip(from), childStatus, childStatusBurst)
	}
	for {
		if c := from[s.dice.IntN(len(from))]; s.dice.IntN(14) < c.weight {
			return s.attempt(ctx, c, r)
		}
	}
}

func (s *subject) attempt(ctx context.Context, c change, r reach) (made bool, err error) {
	switch err := c.make(s, ctx, r); {
	case errors.Is(err, errMoot), apierrors.IsNotFound(err), apierrors.IsAlreadyExists(err):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("%s, %s: %w", s.key, c.name, err)
	}
	s.tally.add(foreignChanges, 1)
	s.tally.add(foreignChanges+": "+c.name, 1)
	return true, nil
}

func (s *subject) gadget() *testapi.Gadget {
	return &testapi.Gadget{ObjectMeta: metav1.ObjectMeta{Namespace: s.key.Namespace, Name: s.key.Name, UID: s.uid}}
}

func (s *subject) configMap() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metaOf(s.gadget())}
}

// another returns one of so few values that fields often go A, B, A.
func (s *subject) another(than string) string {
	for {
		if v := string(rune('a' + s.dice.IntN(4))); v != than {
			return v
		}
	}
}

func patchOf(typ types.PatchType, format string, args ...any) client.Patch {
	return client.RawPatch(typ, fmt.Appendf(nil, format, args...))
}

// insist repeats an idempotent request while the server is down or starting.
func insist(ctx context.Context, request func() error) error {
	for start := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		err := request()
		if err == nil || apierrors.IsNotFound(err) || apierrors.IsInvalid(err) || ctx.Err() != nil || time.Since(start) > patience {
			return err
		}
	}
}

// set gives a field another value, on the server and then in the ledger.
func (s *subject) set(ctx context.Context, field *string, obj client.Object, path string) error {
	value := s.another(*field)
	err := insist(ctx, func() error { return s.client.Patch(ctx, obj, patchOf(types.MergePatchType, path, value)) })
	if err == nil {
		*field = value
	}
	return err
}

func (s *subject) editSpec(ctx context.Context, _ reach) error {
	return s.set(ctx, &s.value, s.gadget(), `{"spec":{"value":%q}}`)
}

func (s *subject) editLabel(ctx context.Context, _ reach) error {
	return s.set(ctx, &s.tier, s.gadget(), `{"metadata":{"labels":{"`+tierKey+`":%q}}}`)
}

func (s *subject) editReport(ctx context.Context, _ reach) error {
	cm := s.configMap()
	err := s.set(ctx, &s.report, cm, `{"data":{"`+reportKey+`":%q}}`)
	if err == nil {
		s.reportOn = cm.UID
	}
	return err
}

func (s *subject) editDrift(ctx context.Context, _ reach) error {
	patch := patchOf(types.MergePatchType, `{"data":{%q:"%d"}}`, valueKey, s.dice.Uint64())
	return insist(ctx, func() error { return s.client.Patch(ctx, s.configMap(), patch) })
}

func (s *subject) editReplicaSetStatus(ctx context.Context, _ reach) error {
	g := s.gadget()
	g.Labels = map[string]string{tierKey: s.tier}
	patch := patchOf(types.MergePatchType, `{"status":{"replicas":%d}}`, 1+s.dice.Int32N(1<<30))
	return insist(ctx, func() error { return s.client.Status().Patch(ctx, replicaSetOf(g), patch) })
}

const applied = `{"apiVersion":"test.opsgen.example/v1","kind":"Gadget",`

func (s *subject) editCondition(ctx context.Context, _ reach) error {
	value := s.another(s.approval)
	patch := patchOf(types.ApplyPatchType, applied+`"status":{"conditions":[`+
		`{"type":%q,"status":"True","reason":"Asked","lastTransitionTime":"2026-01-01T00:00:00Z","message":%q}]}}`, approved, value)
	err := insist(ctx, func() error { return s.client.Status().Patch(ctx, s.gadget(), patch, client.ForceOwnership) })
	if apierrors.IsInvalid(err) {
		return errMoot // the operator has yet to write the required count
	} else if err == nil {
		s.approval = value
	}
	return err
}

func (s *subject) editFinalizer(ctx context.Context, _ reach) error {
	var finalizers []string
	if !s.held {
		finalizers = []string{holdKey}
	}
	patch := patchOf(types.ApplyPatchType, applied+`"metadata":{"name":%q,"finalizers":%q}}`, s.key.Name, finalizers)
	err := insist(ctx, func() error { return s.client.Patch(ctx, s.gadget(), patch) })
	if err == nil {
		s.held = !s.held
	}
	return err
}

func (s *subject) deleteChild(ctx context.Context, child client.Object, r reach) error {
	if r == oldChildren && !slices.Contains(s.rested, child.GetUID()) {
		return errMoot
	}
	err := s.client.Delete(ctx, child, client.Preconditions{UID: new(child.GetUID())})
	if apierrors.IsConflict(err) {
		return errMoot
	}
	return err
}

func (s *subject) deleteConfigMap(ctx context.Context, r reach) error {
	cm := s.configMap()
	if err := s.client.Get(ctx, s.key, cm); err != nil {
		return err
	}
	return s.deleteChild(ctx, cm, r)
}

func (s *subject) deleteSecret(ctx context.Context, r reach) error {
	var secrets corev1.SecretList
	if err := s.client.List(ctx, &secrets, secretsOf(s.gadget())...); err != nil {
		return err
	}
	if len(secrets.Items) != 1 {
		return errMoot // a duplicate is left for the check
	}
	return s.deleteChild(ctx, &secrets.Items[0], r)
}

func (s *subject) create(ctx context.Context) error {
	g := &testapi.Gadget{ObjectMeta: metaOf(s.gadget()), Spec: testapi.GadgetSpec{Value: s.another("")}}
	g.Labels = map[string]string{tierKey: s.another("")}
	err := s.client.Create(ctx, g)
	if err == nil {
		s.ledger = ledger{uid: g.UID, value: g.Spec.Value, tier: g.Labels[tierKey]}
	}
	return err
}

// delete leaves the rest to the operator's finalizer.
func (s *subject) delete(ctx context.Context, _ reach) error {
	if s.held {
		return errMoot
	}
	err := s.client.Delete(ctx, s.gadget())
	if err == nil {
		s.retired, s.ledger = append(s.retired, s.uid), ledger{}
	}
	return err
}

// replace puts a new Gadget under the name without waiting for the operator.
func (s *subject) replace(ctx context.Context, _ reach) error {
	if err := s.client.Delete(ctx, s.gadget()); err != nil {
		return err
	}
	err := s.client.Patch(ctx, s.gadget(), patchOf(types.MergePatchType, `{"metadata":{"finalizers":null}}`))
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	s.ledger = ledger{}
	return s.create(ctx)
}
