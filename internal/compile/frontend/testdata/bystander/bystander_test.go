package bystander

type fake struct{}

func (fake) Identity() {}
