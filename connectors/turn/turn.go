// Package turn has the lock that may be held across a call to a service. It is internal to Firn.
package turn

import "context"

// Turn is a lock whose wait can be canceled.
type Turn chan struct{}

// New returns a Turn that nobody has.
func New() Turn { return make(Turn, 1) }

// Take waits for the turn, unless ctx ends first.
func (t Turn) Take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Await is Take for a caller that cannot give up.
func (t Turn) Await() { t <- struct{}{} }

// Try takes the turn if nobody has it, and reports whether it did.
func (t Turn) Try() bool {
	select {
	case t <- struct{}{}:
		return true
	default:
		return false
	}
}

// End gives the turn up.
func (t Turn) End() { <-t }
