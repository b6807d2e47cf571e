package oddapi

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Odd has a field for each rule of encoding/json.
type Odd struct {
	// Names.
	Untagged string
	Unnamed  string `json:",omitempty"`
	Skipped  string `json:"-"`
	Dash     string `json:"-,"` //nolint:staticcheck // the member really is named "-"
	Escaped  string `json:"a/b~c,omitempty"`
	Lower    string `json:"case,omitempty"`
	Upper    string `json:"CASE,omitempty"`

	// Values inside strings.
	QuotedInt     int64   `json:"quotedInt,string"`
	QuotedBool    bool    `json:"quotedBool,omitempty,string"`
	QuotedFloat   float64 `json:"quotedFloat,omitempty,string"`
	QuotedString  string  `json:"quotedString,omitempty,string"`
	QuotedPointer *int32  `json:"quotedPointer,omitempty,string"`

	// Zeros that are sent, and zeros that are not.
	Null       *int32            `json:"null"`
	NullList   []string          `json:"nullList"`
	NullMap    map[string]string `json:"nullMap"`
	Struct     Pair              `json:"struct,omitempty"`
	ZeroStruct Pair              `json:"zeroStruct,omitzero"`
	ZeroList   []string          `json:"zeroList,omitzero"`
	OwnZero    Positive          `json:"ownZero,omitzero"`

	// Types with an encoding of their own.
	Big      int64              `json:"big,omitempty"`
	Float    float64            `json:"float,omitempty"`
	Bytes    []byte             `json:"bytes,omitempty"`
	Array    [2]int32           `json:"array,omitempty"`
	Grid     [][]int32          `json:"grid,omitempty"`
	IntKeys  map[int]Pair       `json:"intKeys,omitempty"`
	TextKeys map[Grade]string   `json:"textKeys,omitempty"`
	Text     Grade              `json:"text,omitempty"`
	Words    Words              `json:"words,omitzero"`
	Raw      json.RawMessage    `json:"raw,omitempty"`
	Any      any                `json:"any,omitempty"`
	Port     intstr.IntOrString `json:"port,omitzero"`
	Time     metav1.Time        `json:"time,omitzero"`

	// Embedding.
	Left
	*Right
	hidden
	Rank
	Pair `json:"pair,omitzero"`
	// encoding/json knows no inline option, so this is a member named NotInline.
	NotInline Pair `json:",inline,omitzero"`
	// Depth hides the field of the same name in Left.
	Depth string `json:"depth,omitempty"`
}

// Pair is a small struct with one field that is always sent.
type Pair struct {
	X int32  `json:"x"`
	Y string `json:"y,omitempty"`
}

// Left is embedded beside Right.
type Left struct {
	OnlyLeft string `json:"onlyLeft,omitempty"`
	// Clash is in Right too, so neither is sent.
	Clash string
	// Tied gives way to the field of Right that has this name as a tag.
	Tied  string
	Depth string `json:"depth,omitempty"`
}

// Right is embedded as a pointer.
type Right struct {
	OnlyRight string `json:"onlyRight,omitempty"`
	Clash     string
	Winner    string `json:"Tied,omitempty"`
}

// hidden is not exported, but its field is sent.
type hidden struct {
	Promoted string `json:"promoted,omitempty"`
}

// Rank is embedded but no struct, so it is a member named after its type.
type Rank int32

// Positive counts as zero when it is negative too.
type Positive int32

// IsZero is what omitzero asks.
func (p Positive) IsZero() bool { return p <= 0 }

// Grade is a number that is sent as text, also as a map key.
type Grade int

// MarshalText implements encoding.TextMarshaler.
func (g Grade) MarshalText() ([]byte, error) { return []byte("grade-" + strconv.Itoa(int(g))), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (g *Grade) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(strings.TrimPrefix(string(text), "grade-"))
	*g = Grade(n)
	return err
}

// Words is a struct with no exported field that is sent as a list. Its marshaler
// has a pointer receiver, so encoding a copy of it gives something else.
type Words struct{ text string }

// NewWords returns the words of text.
func NewWords(text string) Words { return Words{text} }

// MarshalJSON implements json.Marshaler.
func (w *Words) MarshalJSON() ([]byte, error) { return json.Marshal(strings.Fields(w.text)) }

// UnmarshalJSON implements json.Unmarshaler.
func (w *Words) UnmarshalJSON(data []byte) error {
	var words []string
	err := json.Unmarshal(data, &words)
	w.text = strings.Join(words, " ")
	return err
}

// DeepCopyInto is written by hand, since controller-gen refuses several of the fields.
func (o *Odd) DeepCopyInto(out *Odd) {
	*out = *o
	out.QuotedPointer, out.Null, out.Right = clone(o.QuotedPointer), clone(o.Null), clone(o.Right)
	out.NullList, out.ZeroList = slices.Clone(o.NullList), slices.Clone(o.ZeroList)
	out.Bytes, out.Raw = slices.Clone(o.Bytes), slices.Clone(o.Raw)
	out.NullMap, out.IntKeys, out.TextKeys = maps.Clone(o.NullMap), maps.Clone(o.IntKeys), maps.Clone(o.TextKeys)
	out.Any = runtime.DeepCopyJSONValue(o.Any)
	out.Grid = slices.Clone(o.Grid)
	for i, row := range o.Grid {
		out.Grid[i] = slices.Clone(row)
	}
}

// DeepCopy returns a copy that shares nothing with o.
func (o *Odd) DeepCopy() *Odd {
	if o == nil {
		return nil
	}
	out := &Odd{}
	o.DeepCopyInto(out)
	return out
}

func clone[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
