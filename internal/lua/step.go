package lua

import "redoubt/internal/lua/syntax"

// step runs an instruction in the cases that execute leaves to it. A metamethod
// may move the stack and the frames, so none of them is held across one.
func (l *State) step(in *instruction, call *frame) {
	base, function := int(call.base), call.function
	a, b, c := base+int(in.a), base+int(in.b), base+int(in.c)
	openTop := l.top
	if l.work--; l.work < 0 {
		l.callHook()
	}
	if in.op == opSetList {
		if in.b != toTop {
			openTop = a + 1 + int(in.b)
		}
		l.stack[a].Table().setItems(int(in.n), l.stack[a+1:openTop])
		return
	}
	l.top = base + function.proto.registers

	var result Value
	switch in.op {
	case opGetGlobal:
		result = l.index(function.env.Value(), in.k, noSlot)
	case opGetIndex:
		result = l.index(l.stack[b], l.stack[c], b)
	case opGetField, opGetItem:
		result = l.index(l.stack[b], in.k, b)
	case opMethod:
		l.stack[a+1] = l.stack[b]
		result = l.index(l.stack[b], in.k, b)
	case opAdd, opSubtract, opMultiply, opDivide, opModulo, opPower:
		result = l.arithmetic(event(in.op-opAdd), syntax.Token(in.n), l.stack[b], l.stack[c], b, c)
	case opAddK, opSubtractK, opMultiplyK, opDivideK, opModuloK, opPowerK:
		result = l.arithmetic(event(in.op-opAddK), syntax.Token(in.n), l.stack[b], in.k, b, noSlot)
	case opNegate:
		result = l.arithmetic(eventNegate, syntax.Minus, l.stack[b], l.stack[b], b, b)
	case opLength:
		result = l.length(l.stack[b], b)
	case opConcat:
		result = l.concat(b, c)
	case opClosure:
		result = l.newClosure(function.proto.children[in.n], function, base).Value()
	case opNewTable:
		result = l.NewTable(int(in.n), int(in.k.Float())).Value()

	case opSetGlobal:
		l.setIndex(function.env.Value(), in.k, l.stack[a], noSlot)
		return
	case opSetIndex:
		l.setIndex(l.stack[a], l.stack[b], l.stack[c], a)
		return
	case opSetField:
		l.setIndex(l.stack[a], in.k, l.stack[c], a)
		return
	case opVararg:
		l.varargs(call, a, int(in.b))
		return
	case opClose:
		l.closeUpvalues(a)
		return
	default:
		if l.jumps(in, a, b) {
			l.frames[l.depth-1].pc = in.n
		}
		return
	}
	l.stack[a] = result
}

// jumps runs an instruction that may jump, and reports whether it does.
func (l *State) jumps(in *instruction, a, b int) bool {
	var outcome bool
	switch x := l.stack[a]; in.op {
	case opEqual:
		outcome = l.Equal(x, l.stack[b])
	case opEqualK:
		outcome = l.rawEqual(x, in.k)
	case opLess:
		outcome = l.Less(x, l.stack[b])
	case opLessEqual:
		outcome = l.lessOrEqual(x, l.stack[b])
	case opLessK, opLessEqualK:
		l.orderError(x, in.k)
	case opGreaterK, opGreaterEqualK:
		l.orderError(in.k, x)
	case opForPrepare:
		l.prepareLoop(l.stack[a : a+3])
		return true
	case opForIterate:
		l.work -= int(l.frames[l.depth-1].pc - in.n)
		return l.iterate(a, int(in.b))
	default: // a loop that stopped for the hook
		return true
	}
	return outcome == (in.c != 0)
}

// prepareLoop checks a numeric loop's range, and starts it one step early.
func (l *State) prepareLoop(slots []Value) {
	for i, what := range [...]string{"initial value", "limit", "step"} {
		f, ok := l.ToNumber(slots[i])
		if !ok {
			l.runError("'for' " + what + " must be a number")
		}
		slots[i] = Number(f)
	}
	slots[0] = Number(slots[0].Float() - slots[2].Float())
}

// iterate gives a generic loop's variables their next values, if there are any.
func (l *State) iterate(first, variables int) bool {
	slots := l.stack[first : first+iteratorSlots+variables]
	f, t, control := slots[0].Function(), slots[1].Table(), slots[2]
	var key, v Value
	switch {
	case f != nil && t != nil && f.iterates == everyKey:
		cursor, ok := t.confirmCursor(control, int(slots[3].Float()))
		if !ok {
			return l.callIterator(first, variables)
		}
		key, v, cursor = t.Next(cursor)
		slots[3] = Int(cursor)
	case f != nil && t != nil && f.iterates == everyItem && control.IsNumber():
		key, v = t.nextItem(int(int32(Truncate(control.Float()))))
	default:
		return l.callIterator(first, variables)
	}
	slots[2], slots[iteratorSlots] = key, key
	for i := iteratorSlots + 1; i < len(slots); i++ {
		slots[i], v = v, Nil
	}
	return !key.IsNil()
}

func (l *State) callIterator(first, variables int) bool {
	l.top = first + iteratorSlots
	for i := range iteratorSlots - 1 {
		l.Push(l.stack[first+i])
	}
	l.Call(2, variables)
	l.stack[first+2] = l.stack[first+iteratorSlots]
	return !l.stack[first+2].IsNil()
}
