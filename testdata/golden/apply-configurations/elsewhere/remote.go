package elsewhere

type RemoteApplyConfiguration struct{}

func (b RemoteApplyConfiguration) IsApplyConfiguration() {}
