package chaos

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/internal/testapi"
)

func TestOnePassForEachForeignChange(t *testing.T) {
	// The last two changes are each several events.
	single := changes[:len(changes)-2]
	var jobs []func() error
	for _, style := range chosenStyles(t) {
		s := newSite(t, style, len(single), newTally())
		jobs = append(jobs, func() error {
			if err := s.settle(); err != nil {
				return err
			}
			s.passes.Reset()
			made, err := s.changeEach(single)
			if err = errors.Join(err, s.settle()); err != nil {
				return err
			}
			for subject, c := range made {
				if got := s.passes.Of(subject.key); got != 1 {
					t.Errorf("%s, %s: %d passes, want 1", s.name, c.name, got)
				}
			}
			return nil
		})
	}
	must(t, together(jobs...))
}

// changeEach makes each change to an object of its own.
func (s *site) changeEach(changes []change) (map[*subject]change, error) {
	made := map[*subject]change{}
	for _, subject := range s.subjects {
		made[subject] = changes[len(made)]
		if err := made[subject].make(subject, s.t.Context(), anything); err != nil {
			return nil, err
		}
	}
	return made, nil
}

func TestTheCheckCatchesALostEvent(t *testing.T) {
	lossy := styles[1]
	lossy.wire = func(mgr ctrl.Manager, options controller.Options, r reconcile.Reconciler) error {
		return builderFor(mgr, options).WithEventFilter(predicate.GenerationChangedPredicate{}).Complete(r)
	}
	s := newSite(t, lossy, len(edits), newTally())
	must(t, s.settle())
	_, err := s.changeEach(edits)
	must(t, err)
	if err = s.rest(quiet, patience); !errors.Is(err, errWrong) {
		t.Fatalf("with GenerationChangedPredicate: %v, want wrong objects", err)
	}
	t.Log(err)
}

func TestTheCheckCatchesAHotLoop(t *testing.T) {
	unfiltered := styles[1]
	unfiltered.wire = func(mgr ctrl.Manager, options controller.Options, r reconcile.Reconciler) error {
		return ctrl.NewControllerManagedBy(mgr).WithOptions(options).For(&testapi.Gadget{}).Owns(&corev1.ConfigMap{}).Complete(r)
	}
	s := newSite(t, unfiltered, 1, newTally())
	eventually(t, "the operator loops", func() bool { return s.passes.Total() > 10 })
	if err := s.rest(patience, time.Second); !errors.Is(err, errRestless) {
		t.Fatalf("with the stock builder: %v, want no rest", err)
	}
}
