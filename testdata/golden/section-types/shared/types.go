package shared

type Status struct {
	Ready bool `json:"ready"`
}

type Pair[A, B any] struct {
	First  A `json:"first"`
	Second B `json:"second"`
}
