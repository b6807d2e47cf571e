package driver

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/examples/bench/internal/operator"
)

// users plays those who use one operator.
type users interface {
	change(ctx context.Context, step Step) (changes, error)
	// check reads the server. It shares no code with the operators, so that it
	// cannot share their mistakes.
	check(ctx context.Context) (faults, error)
}

// changes describes what a step did.
type changes struct {
	count int
	start time.Time // when the clock starts
	focus string    // the name of the one object that is timed, if not all are
}

// faults counts objects that are wrong, and children too many.
type faults struct{ missed, duplicates int }

func (t *trial) newUsers() users {
	p := population{t.others, t.namespace, t.Objects}
	if t.App == operator.Website {
		return &siteUsers{population: p, quirk: t.Quirk, image: "nginx:" + string(t.peer), sessionKeys: map[string]string{}}
	}
	return databaseUsers{p}
}

// population is the objects of one trial.
type population struct {
	client    client.Client
	namespace string
	size      int
}

// writers is how many changes are made at once.
const writers = 4

func (p population) meta(i int) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: p.namespace, Name: fmt.Sprintf("object%d", i)}
}

// each runs change for every object.
func (p population) each(ctx context.Context, change func(context.Context, metav1.ObjectMeta) error) (changes, error) {
	made := changes{count: p.size, start: time.Now()}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for i := range p.size {
		group.Go(func() error { return change(ctx, p.meta(i)) })
	}
	return made, group.Wait()
}

func (p population) list(ctx context.Context, lists ...client.ObjectList) error {
	for _, list := range lists {
		if err := p.client.List(ctx, list, client.InNamespace(p.namespace)); err != nil {
			return err
		}
	}
	return nil
}

func mergePatch(format string, values ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, values...))
}

// byOwner groups objects by their controller's uid.
func byOwner[T any, P interface {
	*T
	client.Object
}](items []T) map[types.UID][]P {
	index := map[types.UID][]P{}
	for i := range items {
		item := P(&items[i])
		if owner := metav1.GetControllerOf(item); owner != nil {
			index[owner.UID] = append(index[owner.UID], item)
		}
	}
	return index
}

// one reports whether there is exactly one child, and it is right.
func one[P client.Object](children []P, right func(P) bool) bool {
	return len(children) == 1 && right(children[0])
}
