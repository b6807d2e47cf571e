package promises

import (
	"encoding/json"
	"math/rand/v2"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi/oddapi"
)

// This file makes random edits to the odd kinds. Equal seeds make equal edits.

func seeded(seed int, stream uint64) dice { return dice{rand.New(rand.NewPCG(uint64(seed), stream))} }

func (d dice) word() string { return pick(d, "", "a", "b", `<"é\>`) }

func (d dice) small() int32 { return pick[int32](d, 0, 1, 2) }

func (d dice) words() []string { return named(d, func(n string) string { return n }) }

func (d dice) pair() oddapi.Pair { return oddapi.Pair{X: pick[int32](d, 0, 1), Y: pick(d, "", "y")} }

func (d dice) steps() []oddapi.Step {
	return named(d, func(string) oddapi.Step { return oddapi.Step{Run: d.word(), Tries: d.small()} })
}

func (d dice) setting() oddapi.Setting {
	return oddapi.Setting{Position: pick(d, "", "shut", "open"), Turns: d.small()}
}

func (d dice) metadata(obj client.Object) {
	pick(d,
		func() { obj.SetLabels(d.texts()) },
		func() { obj.SetAnnotations(d.texts()) },
		func() { obj.SetFinalizers(named(d, func(n string) string { return "test.example/" + n })) },
	)()
}

func (d dice) pumpSpec(p *pump) {
	s := &p.Spec
	if d.IntN(2) == 0 {
		d.odd(&s.Odd)
		return
	}
	d.some(
		func() { s.Enabled = pick(d, true, false) },
		func() { s.Workers, s.Timeout = d.small(), pick(d, "", "30s", "1s") },
		func() { s.A = d.small() },
		func() { s.B = d.small() },
		func() { s.Size = pick(d, nil, new(d.small())) },
		func() { s.Flow = pick(d, nil, new(d.quantity())) },
		func() { s.Serial = int64(d.small()) },
		func() { s.Limits = oddapi.Limits{High: d.small(), Low: d.small()} },
		func() { s.Backup = pick(d, nil, &oddapi.Backup{Target: d.word()}) },
		func() {
			s.Outlets = named(d, func(n string) oddapi.Outlet {
				return oddapi.Outlet{Name: n, Zone: pick(d, "", "z"), Label: d.word(), Width: d.small()}
			})
		},
		func() {
			s.Outlets = []oddapi.Outlet{{Name: "a", Zone: "y", Label: d.word()}, {Name: "a", Zone: "z", Width: d.small()}}
		},
		func() { slices.Reverse(s.Outlets) },
		func() { s.Steps = d.steps() },
		func() { s.Steps = slices.Insert(s.Steps, d.IntN(len(s.Steps)+1), oddapi.Step{Run: d.word()}) },
		func() { s.Zones = d.words() },
		func() { s.Args = d.words() },
		func() { s.Env = d.texts() },
		func() { s.Selector = d.texts() },
		func() { *s = oddapi.PumpSpec{Note: d.word()} },
	)
}

func (d dice) pumpStatus(p *pump) {
	s := &p.Status
	d.some(
		func() { s.Phase = pick(d, "", "Pending", "Running") },
		func() { s.ID = d.word() },
		func() { s.Failure = pick(d, "", "", "f") },
		func() { s.Seen = d.texts() },
		func() { s.History = d.steps() },
		func() { s.Conditions = named(d, condition) },
		func() { d.odd(&s.Odd) },
		func() { *s = oddapi.PumpStatus{} },
	)
}

func (d dice) odd(field **oddapi.Odd) {
	if *field == nil {
		*field = &oddapi.Odd{}
	}
	o := *field
	edits := []func(){
		func() { o.Untagged, o.Unnamed = d.word(), d.word() },
		func() { o.Skipped = d.word() },
		func() { o.Dash, o.Escaped = d.word(), d.word() },
		func() { o.Lower, o.Upper = d.word(), d.word() },
		func() { o.QuotedInt, o.QuotedBool = int64(d.small()), pick(d, true, false) },
		func() { o.QuotedFloat, o.QuotedString = pick(d, 0, 1.5), d.word() },
		func() { o.QuotedPointer = pick(d, nil, new(d.small())) },
		func() { o.Null = pick(d, nil, new(d.small())) },
		func() { o.NullList, o.NullMap = d.words(), d.texts() },
		func() { o.Struct, o.ZeroStruct = d.pair(), d.pair() },
		func() { o.ZeroList = d.words() },
		func() { o.OwnZero = pick[oddapi.Positive](d, -1, 0, 1) },
		// A float64 cannot tell the last two apart.
		func() { o.Big = pick[int64](d, 0, 1<<53, 1<<53+1) },
		func() { o.Float = pick(d, 0, 1, 0.1, 1e21) },
		func() { o.Bytes = pick(d, nil, []byte{}, []byte{0, 255}) },
		func() { o.Array[d.IntN(2)] = d.small() },
		func() { o.Grid = pick(d, nil, [][]int32{nil, {}}, [][]int32{{1, 2}, {3}}, [][]int32{{1}, nil, {3}}) },
		func() {
			o.IntKeys = pick(d, nil, map[int]oddapi.Pair{0: d.pair()}, map[int]oddapi.Pair{0: d.pair(), -1: d.pair()})
		},
		func() { o.TextKeys = pick(d, nil, map[oddapi.Grade]string{oddapi.Grade(d.small()): d.word()}) },
		func() { o.Text = oddapi.Grade(d.small()) },
		func() { o.Words = oddapi.NewWords(pick(d, "", "a b", "b")) },
		func() {
			o.Raw = pick(d, nil, json.RawMessage(pick(d, `{"a":null}`, `{ "b": 1, "a": {} }`, `[null,{"name":"a"}]`, `"text"`, `0`)))
		},
		func() {
			o.Any = pick[any](d, nil, false, "", int64(1), []any{}, map[string]any{}, map[string]any{"": nil})
		},
		func() { o.Port = pick(d, intstr.IntOrString{}, intstr.FromInt32(80), intstr.FromString("80")) },
		func() { o.Time = pick(d, metav1.Time{}, metav1.Unix(1e9, 0), metav1.Unix(1e9, 5), metav1.Unix(2e9, 0)) },
		func() { o.Left = oddapi.Left{OnlyLeft: d.word(), Clash: d.word(), Tied: d.word(), Depth: d.word()} },
		func() { o.Right = pick(d, nil, &oddapi.Right{OnlyRight: d.word(), Clash: d.word(), Winner: d.word()}) },
		func() { o.Promoted, o.Depth = d.word(), d.word() },
		func() { o.Rank = oddapi.Rank(d.small()) },
		func() { o.Pair, o.NotInline = d.pair(), d.pair() },
		func() { *field = nil },
	}
	d.some(edits...)
	d.some(edits...)
}

func (d dice) hoseSpec(h *oddapi.Hose) {
	d.some(
		func() { h.Spec = d.setting() },
		func() { h.Fitting = pick(d, nil, &oddapi.Fitting{Thread: d.word()}) },
		func() { h.Length = int64(d.small()) },
		func() { h.Scratch = d.word() },
	)
}

func (d dice) hoseStatus(h *oddapi.Hose) { h.Status = d.setting() }

func (d dice) valve(v *oddapi.Valve) {
	d.some(
		func() { v.Spec = pick(d, nil, new(d.setting())) },
		func() { v.Status = d.setting() },
	)
}
