package wal

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"redoubt/internal/vfs/memfs"
)

func TestATornTailIsCutKeptAndReported(t *testing.T) {
	frame := func(s salt, position Position) []byte {
		encoded := append(make([]byte, frameHeaderBytes), strings.Repeat("torn", 50)...)
		s.encodeFrame(encoded, dataFrame, position, min(position, 300))
		return encoded
	}
	for name, tail := range map[string]func(s salt) []byte{
		"zeros":                func(salt) []byte { return make([]byte, 3*testSegmentBytes) },
		"junk":                 func(salt) []byte { return []byte("junk" + frameMarker + "junk") },
		"junk past the end":    func(salt) []byte { return append(make([]byte, 3*len(zeros)), "junk"...) },
		"half a header":        func(s salt) []byte { return frame(s, 300)[:frameHeaderBytes/2] },
		"half a frame":         func(s salt) []byte { return frame(s, 300)[:150] },
		"a frame with no head": func(s salt) []byte { return append(make([]byte, 60), frame(s, 300)[60:]...) },
		"a frame after a hole": func(s salt) []byte { return append(make([]byte, 244), frame(s, 500)...) },
		"another file's frame": func(s salt) []byte { return frame(s+1, 300) },
	} {
		for _, endsFile := range []bool{false, true} {
			bubble(t, fmt.Sprintf("%s/ends the file=%t", name, endsFile), func(t *testing.T) {
				r := startLog(t, SyncAlways)
				end, at := r.write(100, 200), r.next()
				disk, path, torn := r.disk.Clone(), r.segmentPath(at.sequence), tail(r.writer.Load().active.salt)
				if endsFile {
					truncate(t, disk, path, at.offset)
				}
				overwrite(t, disk, path, at.offset, torn)

				next := r.wantRecovered(disk, end)
				next.wantDurable(next.write(7))
				must(t, next.Detach())
				var kept string
				for keptPath, contents := range files(t, disk.Clone().AfterPowerCut(0)) {
					if strings.Contains(next.messages.String(), "kept_in="+keptPath+"\n") {
						kept = contents
					}
				}
				if want := bytes.TrimRight(torn, "\x00"); kept != string(want) {
					t.Errorf("%d bytes were kept, want %d; reported: %s", len(kept), len(want), &next.messages)
				}
				if again := next.wantRecovered(disk, end+7); again.messages.Len() > 0 {
					t.Errorf("the tail was still there: %s", &again.messages)
				}
			})
		}
	}
}

// Frames that outlive a hole must not come back when new ones fill it exactly.
func TestCutFramesStayCut(t *testing.T) {
	for name, sizes := range map[string][]int{"same segment": {468, 100}, "next segment": {468, 1500, 100}} {
		bubble(t, name, func(t *testing.T) {
			r := startLog(t, SyncNever)
			r.write(440) // ends on a sector's edge
			hole := r.next()
			r.write(sizes...)
			disk := r.disk.Clone()
			overwrite(t, disk, r.segmentPath(hole.sequence), hole.offset, make([]byte, frameHeaderBytes))

			next := r.wantRecovered(disk, 440)
			next.wantCommitted(440)
			next.SetPolicy(SyncNever)
			next.write(468)
			next.wantDurable(440)
			next.write(1500)
			next.wantDurable(440)
		})
	}
}

// closedLog fills three segments, and returns where each data frame starts.
func closedLog(t *testing.T) (r *rig, frames []location) {
	r = startLog(t, SyncAlways)
	for range 8 {
		r.write(600)
		end := r.next()
		frames = append(frames, location{end.sequence, end.offset - 600 - frameHeaderBytes})
	}
	must(t, r.Detach())
	return r, frames
}

// wantDamage also follows the advice in the error, which must save all up to intact.
func (r *rig) wantDamage(disk *memfs.FS, intact Position) {
	r.t.Helper()
	before := files(r.t, disk)
	_, err := recoverLog(r.t, disk, firstCheckpoint)
	damage, ok := errors.AsType[*DamageError](err)
	if !ok {
		r.t.Fatalf("damage after position %d gave %v", intact, err)
	}
	if !maps.Equal(before, files(r.t, disk)) {
		r.t.Fatal("a refused recovery changed the files")
	}
	if damage.CutPath == "" && intact == 0 {
		return
	}
	truncate(r.t, disk, damage.CutPath, damage.CutBytes)
	last, _ := parseSegmentName(damage.CutPath[1:])
	must(r.t, newRig(r.t, disk, SyncAlways).removeSegments(last+1, math.MaxUint64))
	must(r.t, r.wantRecovered(disk, intact).Detach())
}

func TestAnyFlippedByteOfSyncedDataRefusesRecovery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, frames := closedLog(t)
		contents := files(t, r.disk)
		flip := func(sequence uint64, start, end int64, intact Position) {
			for offset := start; offset < end; offset++ {
				disk, path := r.disk.Clone(), r.segmentPath(sequence)
				overwrite(t, disk, path, offset, []byte{contents[path][offset] ^ 0x10})
				r.wantDamage(disk, intact)
			}
		}
		for i, at := range frames {
			end := at.offset + frameHeaderBytes + 600
			flip(at.sequence, at.offset, at.offset+frameHeaderBytes+2, r.ends[i])
			flip(at.sequence, end-2, end, r.ends[i])
			if at.offset == segmentHeaderBytes {
				flip(at.sequence, 0, segmentHeaderBytes, r.ends[i])
			}
			if i+1 < len(frames) && frames[i+1].sequence > at.sequence {
				flip(at.sequence, end, end+frameHeaderBytes, r.ends[i+1]) // the seal
			}
		}
	})
}

func TestALostSegmentRefusesRecovery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, frames := closedLog(t)
		contents := files(t, r.disk)
		for i, at := range frames {
			if at.offset != segmentHeaderBytes {
				continue
			}
			path := r.segmentPath(at.sequence)
			for _, lose := range []func(disk *memfs.FS){
				func(disk *memfs.FS) { must(t, disk.Remove(path)) },
				func(disk *memfs.FS) { truncate(t, disk, path, 0) },
				func(disk *memfs.FS) { overwrite(t, disk, path, 0, make([]byte, testSegmentBytes)) },
				func(disk *memfs.FS) { overwrite(t, disk, path, at.offset, make([]byte, memfs.SectorBytes)) },
				func(disk *memfs.FS) { overwrite(t, disk, path, 0, []byte(contents[r.segmentPath(at.sequence+1)])) },
			} {
				disk := r.disk.Clone()
				lose(disk)
				r.wantDamage(disk, r.ends[i])
			}
		}
	})
}

func TestAnIdleLogAttestsItsLastFrame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startLog(t, SyncAlways)
		intact := r.write(100)
		r.write(100)
		last := r.next()
		time.Sleep(3 * tickInterval)
		disk := r.disk.AfterPowerCut(0)
		overwrite(t, disk, r.segmentPath(last.sequence), last.offset-1, []byte("!"))
		r.wantDamage(disk, intact)
	})
}

func TestALogThatEndsBeforeItsSnapshotIsDamaged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _ := closedLog(t)
		from := firstCheckpoint
		from.Position = r.Appended() + 1
		_, err := recoverLog(t, r.disk, from)
		if _, ok := errors.AsType[*DamageError](err); !ok {
			t.Errorf("got %v", err)
		}
	})
}

func TestANewerSegmentAsksForANewerRelease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _ := closedLog(t)
		header := []byte(files(t, r.disk)[r.segmentPath(1)][:24])
		header[8]++
		overwrite(t, r.disk, r.segmentPath(1), 0, byteOrder.AppendUint32(header, crc32.Checksum(header, castagnoli)))
		if _, err := recoverLog(t, r.disk, firstCheckpoint); err == nil || !strings.Contains(err.Error(), "newer release") {
			t.Errorf("got %v", err)
		}
	})
}

func TestAPowerCutAtEveryOperation(t *testing.T) {
	for name, policy := range policies {
		for cut, finished := 1, false; !finished && !t.Failed(); cut++ {
			bubble(t, fmt.Sprint(name, "/", cut), func(t *testing.T) {
				r := startLog(t, policy)
				r.disk.StopAt(cut)
				var floor Position
				for i, sizeBytes := range []int{600, 900, 700, 30, 2500, 1100, 1100} {
					r.add(40)
					end := r.write(sizeBytes)
					if policy == SyncAlways {
						floor = r.Committed()
					} else if i%3 == 2 && r.Sync() == nil {
						floor = end
					}
				}
				time.Sleep(2 * time.Second)
				finished = !r.disk.Stopped()
				r.wantDurable(floor)
				next := r.wantRecovered(r.disk.Clone(), r.Committed())
				next.wantDurable(next.Committed())
			})
		}
	}
}

// One lost sector can take the last frames and the frame that attests them.
func TestTheEndOfAClosedLogCannotVanishUnnoticed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, frames := closedLog(t)
		last := frames[len(frames)-1]
		path, intact := r.segmentPath(last.sequence), r.ends[len(frames)-1]
		zeroed, shortened := r.disk.Clone().AfterPowerCut(0), r.disk.Clone()
		overwrite(t, zeroed, path, last.offset, make([]byte, testSegmentBytes))
		truncate(t, shortened, path, last.offset)
		r.wantDamage(zeroed, intact)
		r.wantDamage(shortened, intact)
	})
}

func TestCuttingATailIsDurableAndNeverLosesItsBytes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startLog(t, SyncAlways)
		end, at := r.write(100), r.next()
		disk, tails := r.disk.Clone(), []string{"first tail", "second tail"}
		overwrite(t, disk, r.segmentPath(1), at.offset, []byte(tails[0]))
		overwrite(t, disk, r.segmentPath(2), segmentHeaderBytes, []byte(tails[1]))
		var moments []*memfs.FS
		disk.Inject(func(op memfs.Op, path string) error {
			moments = append(moments, disk.Clone())
			// A new spare would sync the folder, and hide whether recovery did.
			return memfs.Failing(memfs.OpCreate, unfinishedSegmentName, syscall.ENOSPC)(op, path)
		})
		r.wantRecovered(disk, end)
		synctest.Wait()
		for seed := range uint64(20) {
			for i, moment := range moments {
				everything := fmt.Sprint(files(t, moment.AfterPowerCut(seed)))
				if !strings.Contains(everything, tails[0]) || !strings.Contains(everything, tails[1]) {
					t.Fatalf("a power cut before operation %d, seed %d, lost a tail", i, seed)
				}
			}
			if again := r.wantRecovered(disk.Clone().AfterPowerCut(seed), end); again.messages.Len() > 0 {
				t.Fatalf("a tail came back: %s", &again.messages)
			}
		}
	})
}
