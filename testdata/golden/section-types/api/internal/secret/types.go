package secret

type Spec struct {
	Size int `json:"size"`
}
