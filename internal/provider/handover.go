package provider

import "context"

// This file is how a model server and a recorder in front of it, in one
// process, share what would otherwise be lost or held twice.

// An Admitter is a handler that limits the bodies in memory at once.
type Admitter interface {
	// Admit waits until a body of the stated length may be read. The request is
	// then served with the returned context, and done is called afterwards.
	Admit(ctx context.Context, length int64) (admitted context.Context, done func())
}

// A HeldBody is the body of a request that may already be in memory.
type HeldBody interface {
	// TakeBody returns the whole body in place of reading it, if it can. The
	// bytes must not be changed.
	TakeBody() (body []byte, ok bool)
}

type usageListenerKey struct{}

// WithUsageListener returns a request context in which [TellUsage] calls listen.
func WithUsageListener(ctx context.Context, listen func(prompt, generated int64)) context.Context {
	return context.WithValue(ctx, usageListenerKey{}, listen)
}

// TellUsage gives the token counts of a reply to the listener, if there is one.
// A chat stream has no place for them unless its client asks.
func TellUsage(ctx context.Context, a *Answer) {
	if listen, ok := ctx.Value(usageListenerKey{}).(func(prompt, generated int64)); ok {
		listen(int64(a.PromptTokens), int64(a.OutputTokens))
	}
}
