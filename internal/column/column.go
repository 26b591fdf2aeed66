package column

// Column is one number, string or slice of each of some records, as an expression reads and writes it. The zero value is empty.
//
// For a number the vector has its value: 0 or 1 for a boolean, an integer extended to 64 bits, or the bits of a float64. For a string
// the vector has where each ends in Bytes. So a column of zero words is the zero value of any type, and takes no space.
type Column struct {
	Vector
	Bytes []byte
}

// Reset empties the column and keeps its storage.
func (c *Column) Reset() {
	c.Vector.Reset()
	c.Bytes = c.Bytes[:0]
}

// Text returns string i, borrowed.
func (c *Column) Text(i int) []byte {
	if i == 0 {
		return c.Bytes[:c.At(0)]
	}
	return c.Bytes[c.At(i-1):c.At(i)]
}

// AppendText adds one string.
func (c *Column) AppendText(text []byte) {
	c.Bytes = append(c.Bytes, text...)
	c.EndText()
}

// EndText adds the string that the caller has appended to Bytes.
func (c *Column) EndText() { c.Append(uint64(len(c.Bytes))) }

// Select replaces the contents of c by the elements of src at the given positions.
func (c *Column) Select(src *Column, positions []int) {
	c.Reset()
	if len(src.Bytes) == 0 { // These are numbers, or else strings that all end at zero.
		c.Gather(&src.Vector, positions)
		return
	}
	to, from := Records{Bytes: c.Bytes, Ends: c.Vector}, Records{Bytes: src.Bytes, Ends: src.Vector}
	to.gatherTails(&from, positions)
	c.Bytes, c.Vector = to.Bytes, to.Ends
}

// Mask replaces the contents of c by those of src, but with the zero value wherever keep is 0. Its other words must be 1.
func (c *Column) Mask(src *Column, keep *Vector) {
	c.Reset()
	if len(src.Bytes) == 0 {
		words := c.Extend(keep.Len())
		for i := range words {
			words[i] = src.At(i) & -keep.At(i)
		}
		return
	}
	for i := range keep.Len() {
		if keep.At(i) != 0 {
			c.Bytes = append(c.Bytes, src.Text(i)...)
		}
		c.EndText()
	}
}
