package bpe

type cutFilter struct{}

func (f *cutFilter) add(string) {}
