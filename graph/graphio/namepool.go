package graphio

import "strings"

// A namePool makes the strings of names. While it has room they are parts of one string, and cost no allocation.
type namePool struct {
	// room is how much to allocate for the next name that does not fit. If it is 0, each name is a string of its own.
	room int
	text strings.Builder
}

func (p *namePool) reset(room int) {
	p.room = room
	p.text.Reset()
}

func (p *namePool) add(name []byte) string {
	if p.room == 0 {
		return string(name)
	}
	if p.text.Cap()-p.text.Len() < len(name) {
		p.text.Reset()
		p.text.Grow(max(p.room, len(name)))
	}
	p.text.Write(name)
	all := p.text.String()
	return all[len(all)-len(name):]
}
