package lowlevel

import "unsafe"

// Ref is a pointer without its type, which the collector still follows. It is
// half the size of an interface and holds a string's bytes without allocating.
// Its owner must record elsewhere what it points to.
type Ref struct{ pointer unsafe.Pointer }

// RefTo forgets the type of p.
func RefTo[T any](p *T) Ref { return Ref{unsafe.Pointer(p)} }

// Deref undoes RefTo. T must be the type that was given to it.
func Deref[T any](r Ref) *T { return (*T)(r.pointer) }

// RefToText refers to the bytes of a string that is not empty.
func RefToText(s string) Ref { return Ref{unsafe.Pointer(unsafe.StringData(s))} }

// Text undoes RefToText. The length must be that of the string given to it.
func (r Ref) Text(length int) string { return unsafe.String((*byte)(r.pointer), length) }

// Address identifies an object on the heap for as long as it lives.
func (r Ref) Address() uintptr { return uintptr(r.pointer) }
