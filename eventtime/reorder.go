package eventtime

import (
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/temporal"
)

// Reorder is a reordering buffer. It holds each event until the watermark has passed it, and sends each key's in order
// of time and then value, from one worker. How long it waits is thus the policy's Disorder or Slack. A late event is sent at
// once, and one before the horizon is refused.
func Reorder[K, V any](s *Stream[differential.Pair[K, V]]) (*Stream[differential.Pair[K, V]], *Refusals[differential.Pair[K, V]]) {
	in := encode(s)
	k, _ := newKeyed("Reorder", in.pair, in)
	return &Stream[differential.Pair[K, V]]{decodePairs[K, V](temporal.Reorder(k), "Reorder"), s.pace, s.onlyAdds}, refusalsOf(s, k, 0, in)
}
