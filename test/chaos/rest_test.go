package chaos

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi"
)

// quiet is how long no pass must run for the operator to count as idle.
const quiet = maxBackoff + 100*time.Millisecond

var (
	errWrong    = errors.New("the operator is idle, its cache is current, and yet")
	errRestless = errors.New("the operator does not come to rest")
)

// settle is rest with time for a parked key to reach its deadline.
func (s *site) settle() error { return s.rest(2*gateDeadline, patience) }

// rest waits until the operator is idle, its cache is current and every object is
// right. It gives up once things have stayed wrong for grace, or after limit.
func (s *site) rest(grace, limit time.Duration) error {
	ctx := s.t.Context()
	var wrongSince time.Time
	for start := time.Now(); time.Since(start) < limit; {
		passes := s.passes.Total()
		idle := func() bool { return s.passes.Running() == 0 && s.passes.Total() == passes }
		if time.Sleep(quiet); !idle() {
			wrongSince = time.Time{}
			continue
		}
		// In this order, equal snapshots show that the cache had caught up before the server was asked.
		cached, cacheErr := s.snapshot(ctx, s.cache)
		stored, err := s.snapshot(ctx, s.others)
		if cacheErr != nil || err != nil || !maps.Equal(cached.versions, stored.versions) || !idle() {
			wrongSince = time.Time{}
			continue
		}
		var wrong []error
		for _, subject := range s.subjects {
			wrong = append(wrong, subject.check(stored)...)
		}
		switch {
		case wrong == nil:
			return s.tidy(ctx, stored)
		case wrongSince.IsZero():
			wrongSince = time.Now()
		case time.Since(wrongSince) > grace:
			return fmt.Errorf("%w:\n%w", errWrong, errors.Join(wrong...))
		}
	}
	return fmt.Errorf("%w within %v", errRestless, limit)
}

type snapshot struct {
	gadgets     map[string]*testapi.Gadget
	configMaps  map[string]*corev1.ConfigMap
	secrets     map[types.UID][]*corev1.Secret     // by owner
	replicaSets map[types.UID][]*appsv1.ReplicaSet // by owner
	versions    map[types.UID]string
}

func (s *site) snapshot(ctx context.Context, from client.Reader) (snapshot, error) {
	var (
		gadgets     testapi.GadgetList
		configMaps  corev1.ConfigMapList
		secrets     corev1.SecretList
		replicaSets appsv1.ReplicaSetList
	)
	lists := []client.ObjectList{&gadgets, &configMaps, &secrets}
	if s.replicaSets {
		lists = append(lists, &replicaSets)
	}
	for _, list := range lists {
		if err := from.List(ctx, list, client.InNamespace(s.namespace)); err != nil {
			return snapshot{}, err
		}
	}
	all := snapshot{
		map[string]*testapi.Gadget{}, map[string]*corev1.ConfigMap{},
		map[types.UID][]*corev1.Secret{}, map[types.UID][]*appsv1.ReplicaSet{}, map[types.UID]string{},
	}
	for _, g := range gadgets.Items {
		all.gadgets[g.Name], all.versions[g.UID] = &g, g.ResourceVersion
	}
	for _, cm := range configMaps.Items {
		all.configMaps[cm.Name], all.versions[cm.UID] = &cm, cm.ResourceVersion
	}
	for _, secret := range secrets.Items {
		owner := secret.OwnerReferences[0].UID
		all.secrets[owner], all.versions[secret.UID] = append(all.secrets[owner], &secret), secret.ResourceVersion
	}
	for _, rs := range replicaSets.Items {
		owner := rs.OwnerReferences[0].UID
		all.replicaSets[owner], all.versions[rs.UID] = append(all.replicaSets[owner], &rs), rs.ResourceVersion
	}
	return all, nil
}

// check returns whatever differs from the ledger, or from what that calls for.
func (s *subject) check(all snapshot) (wrong []error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	expect := func(what string, got, want any) {
		if got != want {
			wrong = append(wrong, fmt.Errorf("%s: %s is %v, want %v", s.key, what, got, want))
		}
	}
	for owner, secrets := range all.secrets {
		if secrets[0].OwnerReferences[0].Name == s.key.Name {
			expect("duplicate Secrets", len(secrets)-1, 0)
			expect("a deleted Gadget keeps its Secret", slices.Contains(s.retired, owner), false)
		}
	}
	g, cm := all.gadgets[s.key.Name], all.configMaps[s.key.Name]
	if expect("the Gadget's presence", g != nil, s.uid != ""); g == nil || s.uid == "" {
		return wrong
	}
	expect("the foreign part", ledger{g.UID, g.Spec.Value, g.Labels[tierKey], message(g, approved), slices.Contains(g.Finalizers, holdKey)}, s.ledger)
	expect("the operator's finalizer", slices.Contains(g.Finalizers, ownFinalizer), true)
	expect("the annotation", g.Annotations[tierKey], s.tier)
	expect("observedGeneration", g.Status.ObservedGeneration, g.Generation)
	expect("the number of Secrets", len(all.secrets[g.UID]), 1)
	if s.replicaSets {
		expect("the number of ReplicaSets", len(all.replicaSets[g.UID]), 1)
	}
	for _, rs := range all.replicaSets[g.UID] {
		expect("the ReplicaSet's name", rs.Name, replicaSetOf(g).Name)
		expect("the ReplicaSet's scale", *rs.Spec.Replicas, replicasFor(g))
		expect("status.count", g.Status.Count, rs.Status.Replicas)
	}
	if expect("the ConfigMap's presence", cm != nil, true); cm == nil {
		return wrong
	}
	if cm.UID == s.reportOn {
		expect("the foreign report", cm.Data[reportKey], s.report)
	}
	expect("ownership of the ConfigMap", metav1.IsControlledBy(cm, g), true)
	expect("the ConfigMap's value", cm.Data[valueKey], s.value)
	expect("status.value", g.Status.Value, summary(g, cm))
	expect("the Ready condition", message(g, ready), summary(g, cm))
	return wrong
}

// tidy notes the children at rest, and collects those that Gadgets have left behind.
func (s *site) tidy(ctx context.Context, all snapshot) error {
	uids := slices.Collect(maps.Keys(all.versions))
	for _, subject := range s.subjects {
		subject.mu.Lock()
		subject.rested, subject.retired, subject.races = uids, nil, 0
		subject.mu.Unlock()
	}
	var orphans bool
	for owner, secrets := range all.secrets {
		if all.versions[owner] == "" {
			if err := s.others.Delete(ctx, secrets[0]); err != nil {
				return err
			}
			orphans = true
		}
	}
	for owner, replicaSets := range all.replicaSets {
		if all.versions[owner] == "" {
			if err := s.others.Delete(ctx, replicaSets[0]); err != nil {
				return err
			}
			orphans = true
		}
	}
	if orphans {
		return s.settle()
	}
	return nil
}
