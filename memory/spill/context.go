package spill

import "context"

type contextKey struct{}

// NewContext returns a context whose work spills to a space, unless it is given another. That reaches the queries
// which run deep within a request, such as those of shapes and rules.
func NewContext(ctx context.Context, space *Space) context.Context {
	return context.WithValue(ctx, contextKey{}, space)
}

// FromContext returns the space of [NewContext], or nil.
func FromContext(ctx context.Context) *Space {
	space, _ := ctx.Value(contextKey{}).(*Space)
	return space
}
