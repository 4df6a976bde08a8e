// Package querylog puts a statement's query id on what is logged while it runs. It is internal to Firn.
package querylog

import (
	"context"
	"log/slog"
)

type idKey struct{}

// WithID returns the context of the statement that has a query id.
func WithID(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, idKey{}, id)
}

// In returns a log whose records name the statement that ctx belongs to, if there is one.
func In(ctx context.Context, log *slog.Logger) *slog.Logger {
	if id, ok := ctx.Value(idKey{}).(string); ok {
		return log.With("query_id", id)
	}
	return log
}
