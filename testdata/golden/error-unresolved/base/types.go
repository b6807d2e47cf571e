package base

type Here struct {
	Size int `json:"size"`
}
