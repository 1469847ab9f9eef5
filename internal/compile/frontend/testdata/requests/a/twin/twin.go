package twin

type Model struct{}
