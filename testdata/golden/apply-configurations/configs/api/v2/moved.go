package v2

type MovedApplyConfiguration struct{}

func (b MovedApplyConfiguration) IsApplyConfiguration() {}
