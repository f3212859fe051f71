// Package lua is a Lua 5.1 interpreter for scripts that are not trusted. It has
// the base and coroutine libraries, loads no bytecode and touches no files.
//
// A State is used by one goroutine at a time, and starts none. Its tables and
// functions must not be given to another State; a Chunk may be.
//
// Errors travel as Go panics, up to the nearest PCall or Protect. Any method
// that allocates, writes to a table or runs Lua may raise one, so outside a
// native function call those inside Protect, or before setting any bound.
// Other panics pass through untouched.
//
// Three things are bounded. Time: loops, calls and long library functions count
// work, and the host's hook is asked at intervals whether to go on. Memory:
// every allocation is charged first, and when the charges pass the limit a walk
// from the roots finds out how much of that is still in use. Depth: calls
// between Lua functions use no Go stack, and everything else nests at most 200
// deep. Go's collector frees the memory, so weak tables hold on to their
// entries and __gc is never called.
//
// Tables place their keys where Lua 5.1.5 does, because scripts have come to
// depend on the order of pairs and on the length of a table with holes. A Go
// map would have been simpler, and would have changed their results.
package lua
