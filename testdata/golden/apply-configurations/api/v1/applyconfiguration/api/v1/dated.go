package v1

type DatedApplyConfiguration struct{}
