package lua

import "redoubt/internal/lua/syntax"

// execute runs the innermost Lua function until an entry frame returns or the
// thread is suspended.
//
// The switch holds only the common case of each instruction, which ends in
// continue. Whatever may raise an error, call a metamethod or move the stack
// falls out of it to step, after which everything is loaded afresh.
func (l *State) execute() {
reload:
	call := &l.frames[l.depth-1]
	code, pc := call.function.proto.code, int(call.pc)
	r := (*[windowSlots]Value)(l.stack[call.base:])
	// Assigned in two places, in stays in a register instead of being recomputed for each use.
	for in := &code[pc]; ; in = &code[pc] {
		pc++
		switch in.op {
		case opMove:
			r[in.a] = r[in.b]
			continue
		case opConstant:
			r[in.a] = in.k
			continue
		case opNil:
			for i := range in.b {
				r[in.a+i] = Nil
			}
			continue
		case opGetUpvalue:
			r[in.a] = *call.function.upvalues[in.b].value
			continue
		case opSetUpvalue:
			*call.function.upvalues[in.b].value = r[in.a]
			continue

		// Colliding keys can make any lookup long, so these watch the work too.
		case opGetGlobal:
			if v := call.function.env.field(in.k); !v.IsNil() && l.work >= 0 {
				r[in.a] = v
				continue
			}
		case opGetField:
			if t := r[in.b].Table(); t != nil && l.work >= 0 {
				if v := t.field(in.k); !v.IsNil() || t.meta.lacks(eventIndex) {
					r[in.a] = v
					continue
				}
			}
		case opMethod:
			if method := l.method(r[in.b], in.k); !method.IsNil() && l.work >= 0 {
				r[in.a+1], r[in.a] = r[in.b], method
				continue
			}
		case opGetItem:
			if t := r[in.b].Table(); t != nil && int(in.n) < len(t.array) {
				if v := t.array[in.n]; t.meta == nil || !v.IsNil() {
					r[in.a] = v
					continue
				}
			}
		case opGetIndex:
			if t := r[in.b].Table(); t != nil {
				if i, ok := t.arrayIndex(r[in.c]); ok && (t.meta == nil || !t.array[i].IsNil()) {
					r[in.a] = t.array[i]
					continue
				}
			}
		case opSetIndex:
			if t := r[in.a].Table(); t != nil && !t.readOnly {
				if i, ok := t.arrayIndex(r[in.b]); ok && (t.meta == nil || !t.array[i].IsNil()) {
					t.array[i] = r[in.c]
					continue
				}
			}
		case opSetField:
			if t := r[in.a].Table(); t != nil && !t.readOnly && l.work >= 0 {
				if i := t.findText(in.k); i >= 0 && !t.nodes[i].value.IsNil() {
					t.nodes[i].value = r[in.c]
					continue
				}
			}

		case opAdd:
			if b, c := &r[in.b], &r[in.c]; b.IsNumber() && c.IsNumber() {
				r[in.a].setNumber(b.Float() + c.Float())
				continue
			}
		case opSubtract:
			if b, c := &r[in.b], &r[in.c]; b.IsNumber() && c.IsNumber() {
				r[in.a].setNumber(b.Float() - c.Float())
				continue
			}
		case opMultiply:
			if b, c := &r[in.b], &r[in.c]; b.IsNumber() && c.IsNumber() {
				r[in.a].setNumber(b.Float() * c.Float())
				continue
			}
		case opDivide:
			if b, c := &r[in.b], &r[in.c]; b.IsNumber() && c.IsNumber() {
				r[in.a].setNumber(b.Float() / c.Float())
				continue
			}
		case opModulo:
			if b, c := &r[in.b], &r[in.c]; b.IsNumber() && c.IsNumber() {
				r[in.a].setNumber(syntax.Mod(b.Float(), c.Float()))
				continue
			}
		case opAddK:
			if b := &r[in.b]; b.IsNumber() {
				r[in.a].setNumber(b.Float() + in.k.Float())
				continue
			}
		case opSubtractK:
			if b := &r[in.b]; b.IsNumber() {
				r[in.a].setNumber(b.Float() - in.k.Float())
				continue
			}
		case opMultiplyK:
			if b := &r[in.b]; b.IsNumber() {
				r[in.a].setNumber(b.Float() * in.k.Float())
				continue
			}
		case opDivideK:
			if b := &r[in.b]; b.IsNumber() {
				r[in.a].setNumber(b.Float() / in.k.Float())
				continue
			}
		case opModuloK:
			if b := &r[in.b]; b.IsNumber() {
				r[in.a].setNumber(syntax.Mod(b.Float(), in.k.Float()))
				continue
			}
		case opNegate:
			if b := &r[in.b]; b.IsNumber() {
				r[in.a].setNumber(-b.Float())
				continue
			}
		case opLength:
			if t := r[in.b].Table(); t != nil && l.work >= 0 {
				r[in.a].setNumber(float64(t.Len()))
				continue
			}
		case opNot:
			r[in.a] = Bool(!r[in.b].Truthy())
			continue

		case opJump:
			pc = int(in.n)
			continue
		case opTest:
			pc = in.next(r[in.a].Truthy(), pc)
			continue
		case opEqual:
			if a, b := &r[in.a], &r[in.b]; a.IsNumber() {
				pc = in.next(b.IsNumber() && a.Float() == b.Float(), pc)
				continue
			}
		case opEqualK:
			if a := &r[in.a]; a.IsNumber() {
				pc = in.next(in.k.IsNumber() && a.Float() == in.k.Float(), pc)
				continue
			} else if same := *a == in.k; same || a.bits>>payloadShift != in.k.bits>>payloadShift || !a.IsString() {
				pc = in.next(same, pc)
				continue
			}
		case opLess:
			if a, b := &r[in.a], &r[in.b]; a.IsNumber() && b.IsNumber() {
				pc = in.next(a.Float() < b.Float(), pc)
				continue
			}
		case opLessEqual:
			if a, b := &r[in.a], &r[in.b]; a.IsNumber() && b.IsNumber() {
				pc = in.next(a.Float() <= b.Float(), pc)
				continue
			}
		case opLessK:
			if a := &r[in.a]; a.IsNumber() {
				pc = in.next(a.Float() < in.k.Float(), pc)
				continue
			}
		case opLessEqualK:
			if a := &r[in.a]; a.IsNumber() {
				pc = in.next(a.Float() <= in.k.Float(), pc)
				continue
			}
		case opGreaterK:
			if a := &r[in.a]; a.IsNumber() {
				pc = in.next(a.Float() > in.k.Float(), pc)
				continue
			}
		case opGreaterEqualK:
			if a := &r[in.a]; a.IsNumber() {
				pc = in.next(a.Float() >= in.k.Float(), pc)
				continue
			}

		case opForLoop:
			step, limit := r[in.a+2].Float(), r[in.a+1].Float()
			counter := r[in.a].Float() + step
			if goesOn := step > 0 && counter <= limit || !(step > 0) && counter >= limit; !goesOn {
				continue
			}
			r[in.a].setNumber(counter)
			r[in.a+3].setNumber(counter)
			fallthrough
		case opLoop:
			if l.work -= pc - int(in.n); l.work >= 0 {
				pc = int(in.n)
				continue
			}

		case opCall, opTailCall:
			call.pc = int32(pc)
			origin, wanted := int(call.base)+int(in.a), int(in.c)
			if in.b != toTop {
				l.top = origin + 1 + int(in.b)
			}
			if wanted == toTop {
				wanted = MultipleResults
			}
			f := r[in.a].Function()
			if f == nil {
				f = l.callable(origin)
			}
			switch {
			case f.native != nil:
				if !l.callNative(f, origin, wanted) {
					return
				}
			case in.op == opCall:
				l.enter(f, origin, wanted)
			default:
				l.replaceCall(f, origin)
			}
			goto reload
		case opReturn:
			first, count := int(call.base)+int(in.a), int(in.b)
			if count == toTop {
				count = l.top - first
			}
			call.pc = int32(pc)
			l.Work(pc)
			l.closeUpvalues(int(call.base))
			if l.leave(first, count); call.entry {
				return
			}
			goto reload
		}
		call.pc = int32(pc)
		l.step(in, call)
		goto reload
	}
}

// next returns where a conditional jump goes, given the outcome of its test.
func (in *instruction) next(outcome bool, pc int) int {
	if outcome == (in.c != 0) {
		return int(in.n)
	}
	return pc
}
