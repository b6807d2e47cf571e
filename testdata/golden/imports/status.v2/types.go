package observed

type Status struct {
	Ready bool `json:"ready"`
}
