package script

import (
	"fmt"
	"strings"

	cmd "redoubt/internal/command"
	"redoubt/internal/lua"
	"redoubt/internal/resp"
)

const (
	// Redis nests a reply as deep as its Lua stack allows. A level of an array
	// takes one slot of that, and a level of a map or a set three.
	maxReplySlots, arraySlots, memberSlots = 7995, 1, 3

	// A table can hold another twice, so a small result can stand for a vast
	// reply. Past this many values, it may have no more than the memory it takes could hold.
	maxRepeatedValues = 1 << 22
	valueBytes        = 16
)

// replyWriter turns the outcome of a run into its reply.
type replyWriter struct {
	*resp.Writer
	run   *run
	codes errorCodes

	start             resp.Mark
	values, maxValues int64
	tooLarge          bool
	errors            map[error]int // how many have each code, for errorstats
	passedOn          int           // errors that are there already
}

func (w *replyWriter) writeResult() error {
	w.start, w.maxValues = w.Mark(), maxRepeatedValues
	if w.write(w.run.result, maxReplySlots); w.tooLarge {
		return cmd.Error("ERR The script's reply is too large: it exceeds script-max-memory, or repeats its tables millions of times")
	}
	return nil
}

// fits accounts for some values, and for text that is about to be written. A table's
// values count as soon as it is measured, since one that holds itself is measured at every level.
func (w *replyWriter) fits(values, textBytes int) bool {
	if w.values += int64(values); w.values > w.maxValues && w.maxValues == maxRepeatedValues {
		w.maxValues += max(w.run.interpreter.bytesInUse()/valueBytes, 1)
	}
	w.tooLarge = w.tooLarge || w.values > w.maxValues || int64(w.Mark()-w.start)+int64(textBytes) > w.run.MaxBytes
	return !w.tooLarge
}

// fitsLine is for text that may be read through and yet be written short.
func (w *replyWriter) fitsLine(text string) bool { return w.fits(len(text)/valueBytes, len(text)) }

func (w *replyWriter) write(v lua.Value, slots int) {
	switch {
	case !w.fits(0, len(v.Text())):
	case slots <= 0:
		w.writeFailure(failure{text: "ERR reached lua stack limit"})
	case v.IsString():
		w.BulkString(v.Text())
	case v.IsNumber():
		w.Int64(lua.Truncate(v.Float()))
	case v.Table() != nil:
		w.writeTable(v.Table(), slots)
	case v.Type() == lua.TypeBoolean && w.run.resp3:
		w.writeBool(v.Truthy())
	case v.Type() == lua.TypeBoolean && v.Truthy():
		w.Int(1)
	default:
		w.Null()
	}
}

func (w *replyWriter) writeTable(t *lua.Table, slots int) {
	if w.writeScalar(t) {
		return
	}
	if members := t.Get(keyMap).Table(); members != nil {
		w.writeMembers(members, true, slots-memberSlots)
		return
	}
	if members := t.Get(keySet).Table(); members != nil {
		w.writeMembers(members, false, slots-memberSlots)
		return
	}
	length := 0
	for !t.GetInt(length + 1).IsNil() {
		length++
	}
	w.fits(length, 0)
	w.Array(length)
	for i := 1; i <= length && !w.tooLarge; i++ {
		w.write(t.GetInt(i), slots-arraySlots)
	}
}

var withoutLineBreaks = strings.NewReplacer("\r", " ", "\n", " ")

// writeScalar reports whether the table stands for a reply that has no elements.
func (w *replyWriter) writeScalar(t *lua.Table) bool {
	if v := t.Get(keyErr); v.IsString() {
		if w.fitsLine(v.Text()) {
			w.writeFailure(failure{lua.BeforeZero(v.Text()), isCounted(t)})
		}
	} else if v := t.Get(keyOK); v.IsString() {
		if w.fitsLine(v.Text()) {
			w.Status(withoutLineBreaks.Replace(lua.BeforeZero(v.Text())))
		}
	} else if v := t.Get(keyDouble); v.IsNumber() {
		w.Float(v.Float())
	} else if v := t.Get(keyBigNumber); v.IsString() {
		if w.fitsLine(v.Text()) {
			w.writeBigNumber(withoutLineBreaks.Replace(v.Text()))
		}
	} else {
		return w.writeVerbatim(t.Get(keyVerbatim).Table())
	}
	return true
}

func (w *replyWriter) writeVerbatim(t *lua.Table) bool {
	if t == nil || !t.Get(keyFormat).IsString() || !t.Get(keyString).IsString() {
		return false
	}
	if format, text := t.Get(keyFormat).Text(), t.Get(keyString).Text(); w.fits(0, len(text)) {
		if !w.RESP3 {
			w.BulkString(text)
			return true
		}
		format = lua.BeforeZero(format[:min(len(format), formatBytes)]) + "   "
		w.Bytes = fmt.Appendf(w.Bytes, "=%d\r\n%s:%s\r\n", formatBytes+1+len(text), format[:formatBytes], text)
	}
	return true
}

func (w *replyWriter) writeBool(b bool) {
	switch {
	case !w.RESP3:
		w.Flag(b)
	case b:
		w.Bytes = append(w.Bytes, "#t\r\n"...)
	default:
		w.Bytes = append(w.Bytes, "#f\r\n"...)
	}
}

func (w *replyWriter) writeBigNumber(digits string) {
	if w.RESP3 {
		w.Bytes = fmt.Appendf(w.Bytes, "(%s\r\n", digits)
	} else {
		w.BulkString(digits)
	}
}

func (w *replyWriter) writeMembers(t *lua.Table, isMap bool, slots int) {
	count := 0
	key, _, cursor := t.Next(0)
	for ; !key.IsNil(); key, _, cursor = t.Next(cursor) {
		count++
	}
	if w.fits(cursor, 0); isMap { // empty places take time too
		w.fits(count, 0)
		w.Map(count)
	} else {
		w.Set(count)
	}
	for key, v := range t.All() {
		if w.write(key, slots); isMap {
			w.write(v, slots)
		}
		if w.tooLarge {
			return
		}
	}
}

func (w *replyWriter) writeFailure(f failure) {
	if w.Error(strings.TrimRight(f.text, "\r\n")); f.counted {
		w.passedOn++
		return
	}
	if w.errors == nil {
		w.errors = map[error]int{}
	}
	w.errors[w.codes.of(f.text)]++
}

// countErrors follows a reply that is sure to be sent.
func (w *replyWriter) countErrors() {
	for err, count := range w.errors {
		for range count {
			w.run.host.Reject(nil, err)
		}
	}
	for range w.passedOn + min(len(w.errors), 1) {
		w.run.host.Fail()
	}
}
