package v1

type ÉclairApplyConfiguration struct{}

func (b ÉclairApplyConfiguration) IsApplyConfiguration() {}
