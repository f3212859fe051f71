package lua

// MeasureAtNextCharge makes the next allocation find the limit passed.
func (l *State) MeasureAtNextCharge() { l.memory.measureAt = 0 }
