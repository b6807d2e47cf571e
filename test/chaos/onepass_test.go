package chaos

import (
	"errors"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/internal/testapi"
)

func TestOnePassForEachForeignChange(t *testing.T) {
	var jobs []func() error
	for _, style := range chosenStyles(t) {
		if style.inSteps {
			continue
		}
		// The last two changes are each several events.
		single := changes[:len(changes)-2]
		if style.replicaSets {
			// So is a new label, since the event of the delete that follows is never dropped.
			single = append(slices.DeleteFunc(slices.Clone(single), func(c change) bool { return c.name == "label" }), childStatus)
		}
		style.onePass = true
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
	lossy := patchStyle
	lossy.wire = func(s style, mgr ctrl.Manager, r reconcile.Reconciler) error {
		return s.builder(mgr).WithEventFilter(predicate.GenerationChangedPredicate{}).Complete(r)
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

func TestTheCheckCatchesStepsWithNoFollowUp(t *testing.T) {
	stalling := stepsStyle
	stalling.onePass = true
	s := newSite(t, stalling, 1, newTally())
	eventually(t, "the operator runs", func() bool { return s.passes.Total() > 0 })
	if err := s.rest(quiet, patience); !errors.Is(err, errWrong) {
		t.Fatalf("in steps under OnePass: %v, want wrong objects", err)
	}
}

func TestTheCheckCatchesAHotLoop(t *testing.T) {
	unfiltered := patchStyle
	unfiltered.wire = func(s style, mgr ctrl.Manager, r reconcile.Reconciler) error {
		return ctrl.NewControllerManagedBy(mgr).WithOptions(s.options()).For(&testapi.Gadget{}).Owns(&corev1.ConfigMap{}).Complete(r)
	}
	s := newSite(t, unfiltered, 1, newTally())
	eventually(t, "the operator loops", func() bool { return s.passes.Total() > 10 })
	if err := s.rest(patience, time.Second); !errors.Is(err, errRestless) {
		t.Fatalf("with the stock builder: %v, want no rest", err)
	}
}
