package rdb

// A layout reads one value and hands its elements to a builder. Errors go to
// the reader's input.
type layout func(r *Reader, to *builder)

// repeated reads a count, and then that many groups of the given parts.
func repeated(parts ...layout) layout {
	return func(r *Reader, to *builder) {
		for n := r.in.length(); n > 0 && r.in.err == nil; n-- {
			for _, part := range parts {
				part(r, to)
			}
		}
	}
}

func plainString(r *Reader, to *builder) {
	r.element = r.in.string(r.element)
	r.emit(to, r.element)
}

func plainDouble(r *Reader, to *builder) { r.emit(to, r.in.fixed(8)) }

// textDouble reads a score of RDB 7 and earlier: text behind a length byte,
// three values of which stand for scores themselves.
func textDouble(r *Reader, to *builder) {
	switch n := r.in.byte(); n {
	case 253:
		r.emit(to, []byte("nan"))
	case 254:
		r.emit(to, []byte("inf"))
	case 255:
		r.emit(to, []byte("-inf"))
	default:
		r.emit(to, r.in.fixed(int(n)))
	}
}

// packed reads a string that holds a structure of elements. The walker gets
// digits as room to print the integers among them.
func packed(walk func(blob, digits []byte, to *builder) error) layout {
	return func(r *Reader, to *builder) {
		if r.element = r.in.string(r.element); r.in.err == nil {
			r.in.fail(walk(r.element, r.digits[:0], to))
		}
	}
}

var (
	ziplist  = packed(walkZiplist)
	listpack = packed(walkListpack)
)

// listNode reads one node of a list of Redis 7 and later.
func listNode(r *Reader, to *builder) {
	const oneElement, manyElements = 1, 2
	switch form := r.in.length(); form {
	case oneElement:
		plainString(r, to)
	case manyElements:
		listpack(r, to)
	default:
		r.in.fail(corruptf("a list node has the unknown form %d", form))
	}
}

func (r *Reader) emit(to *builder, element []byte) {
	if r.in.err == nil {
		r.in.fail(to.add(element))
	}
}
