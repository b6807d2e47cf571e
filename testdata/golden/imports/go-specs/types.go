package specs

type Spec struct {
	Size int `json:"size"`
}
