package kafka

import "encoding/binary"

// A position is how far a partition has been read: from the offset at which the job first found it, to before next. A
// sink's receipt has the same form, with an epoch for next.
type position struct {
	topicID     [16]byte
	first, next int64
}

func (p *position) Position() []byte {
	encoded := append(make([]byte, 0, 32), p.topicID[:]...)
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(encoded, uint64(p.first)), uint64(p.next))
}

func parsePosition(encoded []byte) position {
	var whole [32]byte
	copy(whole[:], encoded)
	return position{[16]byte(whole[:]), int64(binary.BigEndian.Uint64(whole[16:])), int64(binary.BigEndian.Uint64(whole[24:]))}
}
