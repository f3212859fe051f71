package dataset

import (
	"bytes"
	"encoding/json"
	"maps"

	"redoubt/internal/command"
	"redoubt/internal/hashslot"
	"redoubt/internal/resp"
)

// ClaimName is that of a snapshot's aux field, and starts the message of a PING in the log. Any replica passes over both.
const ClaimName = "redoubt-slots"

// Claim says which of the keys in a shard's log and snapshots are the shard's own. The others
// are half imported or left over. It is logged before any write that relies on it, and never changed.
type Claim struct {
	Group  string               `json:"group"`
	Shard  int                  `json:"shard"`
	Layout uint64               `json:"layout"`
	Owners map[int]hashslot.Set `json:"owners"` // by shard
	// Open are the slots that MIGRATE is moving to or from this shard, by the shard that they go to.
	Open map[int]hashslot.Set `json:"open,omitempty"`

	whole hashslot.Set // see HasWhole
}

// Own returns the slots that the shard owns.
func (c *Claim) Own() hashslot.Set { return c.Owners[c.Shard] }

// Importing returns the open slots of others, of which the shard serves the keys that it has.
func (c *Claim) Importing() hashslot.Set { return c.Open[c.Shard] }

// Assigned returns the slots that have an owner.
func (c *Claim) Assigned() (slots hashslot.Set) {
	for _, owned := range c.Owners {
		slots = slots.With(owned)
	}
	return slots
}

// Shown takes in the slots without an owner, as nobody else has their keys.
func (c *Claim) Shown() hashslot.Set {
	return hashslot.Every().Without(c.Assigned()).With(c.Own()).With(c.Importing())
}

// IsOfSameShard is false if the other is nil.
func (c *Claim) IsOfSameShard(other *Claim) bool {
	return other != nil && c.Group == other.Group && c.Shard == other.Shard
}

// Repeats reports that no more has changed since an earlier claim than slots passing between other shards, which log that themselves.
func (c *Claim) Repeats(earlier *Claim) bool {
	return c.IsOfSameShard(earlier) && c.Own() == earlier.Own() && c.Assigned() == earlier.Assigned() && maps.Equal(c.Open, earlier.Open)
}

func (c *Claim) String() string {
	text, _ := json.Marshal(c) // every field can be
	return string(text)
}

// Command is the claim as the log has it.
func (c *Claim) Command() []byte {
	var record resp.Writer
	record.Array(2)
	record.BulkStrings("PING", ClaimName+" "+c.String())
	return record.Bytes
}

// ParseClaim reads the aux field, and returns nil for any other text.
func ParseClaim(text []byte) *Claim {
	var claim Claim
	if json.Unmarshal(text, &claim) != nil || claim.Group == "" {
		return nil
	}
	return &claim
}

// ClaimIn returns the claim that a runnable command of the log makes, or nil.
func ClaimIn(request *command.Request) *Claim {
	if request.Spec.Name != "ping" || len(request.Args) != 2 {
		return nil
	}
	if text, isClaim := bytes.CutPrefix(request.Args[1], []byte(ClaimName+" ")); isClaim {
		return ParseClaim(text)
	}
	return nil
}

// Claim returns the last in the log, or nil.
func (d *Dataset) Claim() *Claim { return d.claim.Load() }

// NoteClaim takes note of one that is being logged, unless it is nil. Outside a cluster all keys are shown, and so none holds.
func (d *Dataset) NoteClaim(claim *Claim) {
	if claim != nil && d.Space.HasSlots() {
		noted := *claim
		noted.whole = claim.Own()
		for _, open := range claim.Open {
			noted.whole = noted.whole.Without(open)
		}
		d.claim.Store(&noted)
	}
}

// HasWhole reports that the data, as far as its log has come, has all the keys of a slot.
func (d *Dataset) HasWhole(slot int) bool {
	claim := d.claim.Load()
	return claim != nil && claim.whole.Has(slot)
}
