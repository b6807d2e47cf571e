// Package fields compares, patches and merges API objects as JSON trees.
//
// encoding/json makes every tree, so a tree holds exactly what the plain client
// would send. Nothing here does I/O, and no function changes its arguments.
package fields

import (
	"bytes"
	"encoding/json"
	"hash/maphash"
	"maps"
	"slices"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Value is a decoded JSON value: nil, bool, int64, float64, string, []Value or [Tree].
type Value = any

// Tree is a decoded JSON object.
type Tree = map[string]Value

// absent stands for a member that an object lacks, which is not the same as null.
type absent struct{}

func member(tree Tree, name string) Value {
	if value, ok := tree[name]; ok {
		return value
	}
	return absent{}
}

func setMember(tree Tree, name string, value Value) {
	if value == (absent{}) {
		delete(tree, name)
	} else {
		tree[name] = value
	}
}

func isObject(value Value) bool {
	_, ok := value.(Tree)
	return ok
}

func unset(value Value) bool { return value == nil || value == absent{} }

// names returns the member names of all the trees, in order.
func names(trees ...Tree) []string {
	var all []string
	for _, tree := range trees {
		all = slices.AppendSeq(all, maps.Keys(tree))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Equal reports whether two JSON values are the same.
func Equal(a, b Value) bool {
	switch a := a.(type) {
	case Tree:
		b, ok := b.(Tree)
		return ok && maps.EqualFunc(a, b, Equal)
	case []Value:
		b, ok := b.([]Value)
		return ok && slices.EqualFunc(a, b, Equal)
	}
	return a == b
}

// blank reports whether value looks like the encoding of a Go zero value.
func blank(value Value) bool {
	tree, isTree := value.(Tree)
	if !isTree {
		return unset(value) || value == "" || value == int64(0) || value == false
	}
	for _, child := range tree {
		if !blank(child) {
			return false
		}
	}
	return true
}

// Marshal is json.Marshal without HTML escaping, which could make a request six
// times as long as its content.
func Marshal[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return out.Bytes(), err
}

// Convert encodes from, and decodes the result into to as the client would.
func Convert[From, To any](from From, to To) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return kjson.Unmarshal(data, to)
}

// jsonText spells a JSON value, so that it can be a map key.
func jsonText(value Value) string {
	data, _ := json.Marshal(value) // it was JSON before
	return string(data)
}

// SameJSON reports whether two Go values are encoded alike.
func SameJSON[T any](a, b T) bool {
	x, errX := json.Marshal(a)
	y, errY := json.Marshal(b)
	// Raw JSON may have its members in any order. Decoding is slow, and is
	// needed only where the two texts are made of the same bytes.
	if errX != nil || errY != nil || countBytes(x) != countBytes(y) {
		return false
	}
	var first, second Value
	return bytes.Equal(x, y) || kjson.Unmarshal(x, &first) == nil && kjson.Unmarshal(y, &second) == nil && Equal(first, second)
}

func countBytes(data []byte) (counts [256]int) {
	for _, b := range data {
		counts[b]++
	}
	return counts
}

var seed = maphash.MakeSeed()

// Hash returns a hash of value's JSON. It means nothing outside this process.
func Hash[T any](value T) uint64 {
	data, _ := json.Marshal(value) // the write that follows reports it
	return maphash.Bytes(seed, data)
}

// HashValue is a quicker [Hash] for what is JSON already. The two give different results.
func HashValue(value Value) (sum uint64) {
	switch value := value.(type) {
	case Tree:
		for name, child := range value {
			sum += hashPair(name, HashValue(child)) // a sum, since members have no order
		}
		return hashPair('{', sum)
	case []Value:
		for i, item := range value {
			sum += hashPair(i, HashValue(item))
		}
		return hashPair('[', sum)
	}
	return hashPair(value, 0)
}

func hashPair[T comparable](first T, second uint64) uint64 {
	return maphash.Comparable(seed, [2]uint64{maphash.Comparable(seed, first), second})
}

// HasScalars reports whether there is more in value than objects and nulls.
func HasScalars(value Value) bool {
	tree, isTree := value.(Tree)
	return !isTree && value != nil || slices.ContainsFunc(slices.Collect(maps.Values(tree)), HasScalars)
}
