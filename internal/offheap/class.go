package offheap

import "math/bits"

// MaxBlockBytes is the size of the largest block.
const MaxBlockBytes = 4096

const classCount = 64

// Sizes rise by 4 bytes up to 64, and then by eight steps for each doubling,
// so that rounding wastes at most an eighth of a block.
var classBytes, classByUnits = sizeClasses()

func sizeClasses() (sizes [classCount]uint16, byUnits [MaxBlockBytes/unitBytes + 1]uint8) {
	size, units := 0, 0
	for class := range sizes {
		size += max(unitBytes, 1<<bits.Len(uint(size))/16)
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
