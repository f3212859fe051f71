package lua

// MeasureAtNextCharge makes the next allocation find the limit passed.
func (l *State) MeasureAtNextCharge() { l.memory.measureAt = 0 }

// Setfenv is as much of Lua's setfenv as the corpus's driver needs.
func Setfenv(l *State) int {
	l.CheckFunction(1).env = l.CheckTable(2)
	return l.Return(l.Arg(1))
}
