package v1

type WidgetApplyConfiguration struct{}

func (b WidgetApplyConfiguration) IsApplyConfiguration() {}
