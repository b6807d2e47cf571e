package promises

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsgen/opsgen/internal/testapi/oddapi"
	"github.com/opsgen/opsgen/runtime/opstest"
)

// slot is a place in a pump that holds a text. The empty text means that it is absent.
type slot struct {
	name, section string
	// list names the list that the slot is in, if its items have no key to merge by.
	list string
	// fixed is whether the slot is an item of a set, which is there or not but has no text to change.
	fixed bool
	get   func(*pump) string
	set   func(*pump, string)
}

func fieldSlot(section, name string, field func(*pump) *string) slot {
	return slot{name, section, "", false, func(p *pump) string { return *field(p) }, func(p *pump, text string) { *field(p) = text }}
}

func mapSlot(section, name, key string, field func(*pump) *map[string]string) slot {
	return slot{name + "." + key, section, "", false, func(p *pump) string { return (*field(p))[key] }, func(p *pump, text string) { put(field(p), key, text) }}
}

// itemSlot is the item of a list that parse finds under key.
func itemSlot[T any](section, name, key string, field func(*pump) *[]T, parse func(T) (key, text string), build func(key, text string) T) slot {
	index := func(p *pump) int {
		return slices.IndexFunc(*field(p), func(item T) bool { k, _ := parse(item); return k == key })
	}
	get := func(p *pump) (text string) {
		if i := index(p); i >= 0 {
			_, text = parse((*field(p))[i])
		}
		return text
	}
	set := func(p *pump, text string) {
		switch list, i := field(p), index(p); {
		case i >= 0 && text == "":
			*list = slices.Delete(*list, i, i+1)
		case i >= 0:
			(*list)[i] = build(key, text)
		case text != "":
			*list = append(*list, build(key, text))
		}
	}
	return slot{name + "." + key, section, "", false, get, set}
}

func pumpSlots() []slot {
	split := func(s string) (string, string) { key, text, _ := strings.Cut(s, "-"); return key, text }
	steps := func(section, name, key string, field func(*pump) *[]oddapi.Step) slot {
		s := itemSlot(section, name, key, field,
			func(s oddapi.Step) (string, string) { return split(s.Run) },
			func(key, text string) oddapi.Step { return oddapi.Step{Run: key + "-" + text, Tries: 1} })
		s.list = name
		return s
	}
	finalizer := func(key string) slot {
		s := itemSlot("metadata", "finalizers", key, func(p *pump) *[]string { return &p.Finalizers },
			func(f string) (string, string) { return split(strings.TrimPrefix(f, "test.example/")) },
			func(key, text string) string { return "test.example/" + key + "-" + text })
		s.fixed = true
		return s
	}
	slots := []slot{
		fieldSlot("spec", "note", func(p *pump) *string { return &p.Spec.Note }),
		fieldSlot("status", "id", func(p *pump) *string { return &p.Status.ID }),
	}
	for _, key := range []string{"hidden", "a", "b"} {
		slots = append(slots,
			mapSlot("metadata", "labels", key, func(p *pump) *map[string]string { return &p.Labels }),
			mapSlot("metadata", "annotations", key, func(p *pump) *map[string]string { return &p.Annotations }),
			finalizer(key),
			mapSlot("spec", "env", key, func(p *pump) *map[string]string { return &p.Spec.Env }),
			itemSlot("spec", "outlets", key, func(p *pump) *[]oddapi.Outlet { return &p.Spec.Outlets },
				func(o oddapi.Outlet) (string, string) { return o.Name, o.Label },
				func(key, text string) oddapi.Outlet {
					return oddapi.Outlet{Name: key, Zone: "z", Label: text, Width: 1}
				}),
			steps("spec", "steps", key, func(p *pump) *[]oddapi.Step { return &p.Spec.Steps }),
			mapSlot("status", "seen", key, func(p *pump) *map[string]string { return &p.Status.Seen }),
			itemSlot("status", "conditions", key, func(p *pump) *[]metav1.Condition { return &p.Status.Conditions },
				func(c metav1.Condition) (string, string) { return c.Type, c.Message },
				func(key, text string) metav1.Condition { c := condition(key); c.Message = text; return c }),
			steps("status", "history", key, func(p *pump) *[]oddapi.Step { return &p.Status.History }),
		)
	}
	return slots
}

// assignment is an edit of one slot.
type assignment struct {
	slot
	text string
}

func (a assignment) to(p *pump) { a.set(p, a.text) }

func (a assignment) String() string { return fmt.Sprintf("%s=%q", a.name, a.text) }

// contender is a typed write. It makes one edit in place and one in its callback, or both in place.
type contender struct {
	name     string
	sections []string
	// replaces is whether the write sends the whole object, and so may conflict with any change.
	replaces bool
	save     func(w *world, p *pump, first, second func(*pump)) error
}

var contenders = []contender{
	{"Patch", []string{"metadata", "spec"}, false, func(w *world, p *pump, first, second func(*pump)) error {
		first(p)
		return pumps(w.ours).Patch(w.ctx, p, second)
	}},
	{"PatchSpec", []string{"spec"}, false, func(w *world, p *pump, first, second func(*pump)) error {
		first(p)
		return pumps(w.ours).PatchSpec(w.ctx, p, second)
	}},
	{"PatchStatus", []string{"status"}, false, func(w *world, p *pump, first, second func(*pump)) error {
		first(p)
		return pumps(w.ours).PatchStatus(w.ctx, p, second)
	}},
	{"PatchStatus, all in the callback", []string{"status"}, false, func(w *world, p *pump, first, second func(*pump)) error {
		return pumps(w.ours).PatchStatus(w.ctx, p, func(p *pump) { first(p); second(p) })
	}},
	{"Commit", []string{"metadata", "spec", "status"}, false, func(w *world, p *pump, first, second func(*pump)) error {
		tracked := pumps(w.ours).Track(p)
		first(p)
		second(p)
		return tracked.Commit(w.ctx)
	}},
	{"CreateOrPatch", []string{"metadata", "spec"}, false, func(w *world, p *pump, first, second func(*pump)) error {
		_, err := pumps(w.ours).CreateOrPatch(w.ctx, p, func(p *pump) error { first(p); second(p); return nil })
		return err
	}},
	{"Update", []string{"metadata", "spec"}, true, func(w *world, p *pump, first, second func(*pump)) error {
		first(p)
		second(p)
		return pumps(w.ours).Update(w.ctx, p)
	}},
	{"UpdateStatus", []string{"status"}, true, func(w *world, p *pump, first, second func(*pump)) error {
		first(p)
		second(p)
		return pumps(w.ours).UpdateStatus(w.ctx, p)
	}},
}

// contest is one round: we read the pump, they edit it, and we write.
type contest struct {
	contender
	ours   [2]assignment
	theirs assignment
}

// drawContest picks the edits of a round. We edit only slots that our cache shows.
func drawContest(seed int, c contender, slots []slot, hidden func(slot) bool) contest {
	d := seeded(seed, 4)
	draw := func(text string, fits func(slot) bool) assignment {
		for {
			if s := pick(d, slots...); fits(s) && s.fixed {
				return assignment{s, pick(d, "initial", "")}
			} else if fits(s) {
				return assignment{s, pick(d, fmt.Sprint(text, seed), fmt.Sprint(text, seed), "")}
			}
		}
	}
	section := pick(d, c.sections...)
	first := draw("first", func(s slot) bool { return s.section == section && !hidden(s) })
	second := draw("second", func(s slot) bool { return s.section == section && !hidden(s) && s.name != first.name })
	near := d.IntN(2) == 0
	theirs := draw("theirs", func(s slot) bool { return !near || s.section == section })
	return contest{c, [2]assignment{first, second}, theirs}
}

// mayConflict reports whether the promises allow a conflict inside a reconcile.
func (c contest) mayConflict(lossy bool) bool {
	clashes := func(a assignment) bool {
		return a.name == c.theirs.name || a.list != "" && (lossy || a.list == c.theirs.list)
	}
	bothInSpec := c.theirs.section == "spec" && c.ours[0].section == "spec"
	return c.replaces || bothInSpec || clashes(c.ours[0]) || clashes(c.ours[1])
}

func texts(slots []slot, p *pump) map[string]string {
	all := map[string]string{}
	for _, s := range slots {
		all[s.name] = s.get(p)
	}
	return all
}

// play runs a round, checks what is stored, and returns our write's error.
func (c contest) play(w *world, seed int, slots []slot) error {
	theirs := read(w, "p", &pump{})
	before := texts(slots, theirs)
	ours := fetch(w, pumps(w.ours), "p")
	defer w.wire.Pause()()

	interfered := false
	interfere := func() {
		interfered = true
		if c.theirs.to(theirs); c.theirs.section == "status" {
			w.must(w.other.Status().Update(w.ctx, theirs))
		} else {
			w.must(w.other.Update(w.ctx, theirs))
		}
	}
	if seeded(seed, 5).IntN(2) == 0 {
		interfere()
	}
	remove := w.wire.Intercept(opstest.Request{Resource: "pumps", Name: "p"}, func(r opstest.Request, _ func() int) error {
		if r.IsWrite() && !interfered {
			interfere()
		}
		return nil
	})
	err := c.save(w, ours, c.ours[0].to, c.ours[1].to)
	remove()

	got, want := texts(slots, read(w, "p", &pump{})), maps.Clone(before)
	if interfered {
		want[c.theirs.name] = c.theirs.text
	}
	for i, a := range c.ours {
		inCallback := !c.replaces && c.name != "Commit" && (i == 1 || c.name == "CreateOrPatch" || strings.HasSuffix(c.name, "callback"))
		switch {
		case err != nil:
		case want[a.name] == before[a.name]:
			want[a.name] = a.text
		case a.text == before[a.name]:
			// We changed nothing here, though a callback that ran again on their edit did.
			if inCallback && got[a.name] == a.text {
				want[a.name] = a.text
			}
		case inCallback || a.text == want[a.name]:
			want[a.name] = a.text
		default:
			w.Fatalf("seed %d, %s: both sides changed %s in place, and we got no error", seed, c.name, a.name)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil && !apierrors.IsConflict(err) {
		w.Fatalf("seed %d, %s of %v against %v gave %v and stored (-want +got):\n%s", seed, c.name, c.ours, c.theirs, err, diff)
	}
	return err
}

func TestNoEditOfTwoWritersIsLost(t *testing.T) {
	t.Parallel()
	const rounds = 80
	slots := pumpSlots()
	for cache, hidden := range map[string]func(slot) bool{
		"whole":       func(slot) bool { return false },
		"hides items": func(s slot) bool { return strings.HasSuffix(s.name, ".hidden") },
		"hides lists and maps": func(s slot) bool {
			return slices.Contains([]string{"annotations", "outlets", "conditions"}, strings.Split(s.name, ".")[0])
		},
	} {
		for _, where := range []string{"in a reconcile", "outside"} {
			t.Run(cache+"/"+where, func(t *testing.T) {
				w, lossy := newWorld(t), cache != "whole"
				p := &pump{ObjectMeta: w.controlled("p")}
				w.must(w.other.Create(w.ctx, p))
				for _, s := range slots {
					s.set(p, "initial")
				}
				initial := p.Status
				w.must(w.other.Update(w.ctx, p))
				p.Status = initial
				w.must(w.other.Status().Update(w.ctx, p))
				r := w.startQuiet(hiding(owning(&pump{}), func(p *pump) {
					for _, s := range slots {
						if hidden(s) {
							s.set(p, "")
							p.ManagedFields = nil
						}
					}
				}))

				played, conflicts := 0, 0
				for seed := range rounds {
					c := drawContest(seed, contenders[seed%len(contenders)], slots, hidden)
					if c.replaces && lossy {
						continue // as with the plain client, an Update stores what the cache left
					}
					r.awaitCache(p)
					var err error
					if where == "outside" {
						err = c.play(w, seed, slots)
					} else {
						held := r.begin()
						err = c.play(held.world(), seed, slots)
						held.end()
						if err != nil && !c.mayConflict(lossy) {
							w.Errorf("seed %d, %s of %v against %v: needless %v", seed, c.name, c.ours, c.theirs, err)
						}
					}
					if played++; err != nil {
						conflicts++
					}
				}
				w.Logf("%d conflicts in %d rounds", conflicts, played)
				if conflicts == 0 || conflicts == played || where != "outside" && conflicts > played/2 {
					w.Errorf("%d of %d rounds ended in a conflict", conflicts, played)
				}
			})
		}
	}
}
