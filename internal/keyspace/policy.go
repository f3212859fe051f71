package keyspace

// Policy says which keys make room for others, and so what their clocks record.
// The zero Policy evicts nothing.
type Policy struct {
	LimitBytes int64 // maxmemory, or zero

	Order        Order
	OnlyExpiring bool // keys without a time of expiry stay
	Samples      int  // keys looked at for each one evicted

	LogFactor    int // more makes a frequency rise more slowly
	DecayMinutes int // the idleness that lowers a frequency by one; zero is never
}

// Order says which key goes first.
type Order uint8

// The orders.
const (
	Never Order = iota
	AtRandom
	LeastRecent
	LeastFrequent
	SoonestExpiring
)

// SetPolicy needs no lock.
func (k *Keyspace) SetPolicy(p Policy) { k.policy.Store(&p) }
