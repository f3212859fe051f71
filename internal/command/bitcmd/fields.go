package bitcmd

import (
	"bytes"

	"redoubt/internal/command"
	"redoubt/internal/event"
	"redoubt/internal/keyspace"
	"redoubt/internal/numeric"
	"redoubt/internal/types/bitmap"
)

type verb uint8

const (
	unknownVerb verb = iota
	get
	set
	incrementBy
	setOverflow
)

// cutClause splits the first clause off the arguments of BITFIELD.
func cutClause(args [][]byte) (v verb, operands, rest [][]byte) {
	count := 0
	switch {
	case command.Is(args[0], "get"):
		v, count = get, 2
	case command.Is(args[0], "set"):
		v, count = set, 3
	case command.Is(args[0], "incrby"):
		v, count = incrementBy, 3
	case command.Is(args[0], "overflow"):
		v, count = setOverflow, 1
	}
	if count >= len(args) {
		return unknownVerb, nil, nil
	}
	return v, args[1 : 1+count], args[1+count:]
}

func fieldsKeyUse(args [][]byte) command.KeyUse {
	for rest := args[2:]; len(rest) > 0; {
		var v verb
		if v, _, rest = cutClause(rest); v != get && v != setOverflow {
			return command.RW | command.Access | command.Update
		}
	}
	return command.RO | command.Access
}

type operation struct {
	verb     verb
	overflow bitmap.Overflow
	field    bitmap.Field
	operand  int64
}

// parseOperations appends to operations. It also returns how long the string must be for the writes among them.
func parseOperations(c *command.Context, operations []operation) (_ []operation, neededBytes int64, err error) {
	var op operation // its overflow lasts from one clause to the next
	for rest := c.Args[2:]; len(rest) > 0 && err == nil; {
		var operands [][]byte
		switch op.verb, operands, rest = cutClause(rest); op.verb {
		case unknownVerb:
			err = command.ErrSyntax
		case setOverflow:
			op.overflow, err = parseOverflow(operands[0])
		default:
			if op.field, err = parseField(c, operands[0], operands[1]); err == nil && op.verb != get {
				op.operand, err = command.Int(operands[2])
				neededBytes = max(neededBytes, op.field.EndByte())
			}
			operations = append(operations, op)
		}
	}
	return operations, neededBytes, err
}

func parseOverflow(arg []byte) (bitmap.Overflow, error) {
	switch {
	case command.Is(arg, "wrap"):
		return bitmap.Wrap, nil
	case command.Is(arg, "sat"):
		return bitmap.Saturate, nil
	case command.Is(arg, "fail"):
		return bitmap.Fail, nil
	}
	return 0, command.Error("ERR Invalid OVERFLOW type specified")
}

// parseField reads a type such as i16, and an offset in bits or, after "#", in fields of that type.
func parseField(c *command.Context, typeArg, offsetArg []byte) (f bitmap.Field, err error) {
	if len(typeArg) > 0 && (typeArg[0] == 'i' || typeArg[0] == 'u') {
		f.Signed = typeArg[0] == 'i'
		f.Width, _ = numeric.ParseInt(typeArg[1:])
	}
	if f.Width < 1 || f.Width > 64 || f.Width == 64 && !f.Signed {
		return f, command.Error("ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.")
	}
	if index, inFields := bytes.CutPrefix(offsetArg, []byte("#")); inFields {
		f.Offset, err = parseOffset(c, index, f.Width)
	} else {
		f.Offset, err = parseOffset(c, offsetArg, 1)
	}
	return f, err
}

func fields(c *command.Context) error {
	var room [16]operation
	operations, neededBytes, err := parseOperations(c, room[:0])
	switch {
	case err != nil:
		return err
	case neededBytes == 0:
		return readFields(c, operations)
	case c.Spec.Flags&command.ReadOnly != 0:
		return command.Error("ERR BITFIELD_RO only supports the GET subcommand")
	}
	return editFields(c, operations, neededBytes)
}

func readFields(c *command.Context, operations []operation) error {
	b, err := bytesOf(c.Lookup(c.Args[1]), new(keyspace.Digits))
	c.Reply.Array(len(operations))
	for _, op := range operations {
		c.Reply.Int64(op.field.Get(b))
	}
	return err
}

func editFields(c *command.Context, operations []operation, neededBytes int64) error {
	key, digits := c.Args[1], new(keyspace.Digits)
	b, err := bytesOf(c.Keys.Get(key), digits)
	if err != nil {
		return err
	}
	grows, changes := neededBytes > int64(len(b)), 0
	if grows {
		c.Keys.Patch(key, int(neededBytes), nil)
	}
	c.Reply.Array(len(operations))
	for _, op := range operations {
		current := c.Keys.Edit(key) // a patch may have moved the string
		b = current.Text(digits)
		old := op.field.Get(b)
		stored, reply, ok := op.apply(old)
		if !ok {
			c.Reply.Null()
			continue
		}
		c.Reply.Int64(reply)
		if stored != old {
			c.Keys.Patch(key, int(op.field.FirstByte()), op.field.With(b, stored, new(bitmap.Window)))
		}
		if stored != old || grows && op.verb != get {
			changes++
		}
	}
	if changes > 0 {
		c.Changed(changes)
		c.Notify(event.String, "setbit", key)
	} else if grows { // Every write failed. Redis keeps the padding too, but forgets to log it.
		c.Changed(1)
		c.Notify(0, "setbit", key)
	}
	return nil
}

func (op *operation) apply(old int64) (stored, reply int64, ok bool) {
	switch op.verb {
	case set:
		stored, ok = op.field.Fit(op.operand, op.overflow)
		return stored, old, ok
	case incrementBy:
		stored, ok = op.field.Add(old, op.operand, op.overflow)
		return stored, stored, ok
	}
	return old, old, true
}
