package util

type Helper struct {
	Size int `json:"size"`
}
