package offheap

import "math/bits"

// MaxBlockBytes is the size of the largest block.
const MaxBlockBytes = 4096

const classCount = 58

// Sizes rise by 4 bytes up to 64, and then by eight steps for each doubling.
// Each is stretched over what its page would otherwise leave unused, so that a
// block's size is its whole cost; that merges some of the largest.
var classBytes, classByUnits = sizeClasses()

func sizeClasses() (sizes [classCount]uint16, byUnits [MaxBlockBytes/unitBytes + 1]uint8) {
	step, units := 0, 0
	for class := range sizes {
		for step < max(units, 1)*unitBytes {
			step += max(unitBytes, 1<<bits.Len(uint(step))/16)
		}
		size := pageBytes / (pageBytes / step) / unitBytes * unitBytes
		sizes[class] = uint16(size)
		for ; units*unitBytes <= size; units++ {
			byUnits[units] = uint8(class)
		}
	}
	return sizes, byUnits
}

func classOf(size int) uint8 {
	return classByUnits[(uint(size)+unitBytes-1)/unitBytes]
}
