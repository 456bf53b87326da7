package dsh

import "context"

// HasShortTimer reports whether a plugin has put work off by a few seconds at most. A host that does not answer has none.
func (i *Instance) HasShortTimer(ctx context.Context) bool {
	has, _ := ask[bool](ctx, i, "hasShortTimer", nil)
	return has
}
