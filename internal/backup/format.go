package backup

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"regexp"
	"strconv"
	"strings"
	"time"

	"redoubt/internal/backup/storage"
	"redoubt/internal/store"
)

const (
	formatVersion = 1
	heading       = "redoubt-backup format %d\n"
	folderPrefix  = "redoubt-"

	// noLink is what a snapshot's index names as the link before it.
	noLink = "snapshot"
)

var (
	folderName = regexp.MustCompile(`^redoubt-([0-9a-f]{12})-(\d{8})-[0-9a-f]{6}$`)
	partName   = regexp.MustCompile(`^part-\d{8}$`)
	linkName   = regexp.MustCompile(`^link-(\d{18})-(\d{18})-(\d{16})-([0-9a-f]{40})-(snapshot|[0-9a-f]{8})-([0-9a-f]{8})$`)

	castagnoli = crc32.MakeTable(crc32.Castagnoli)

	errChecksum  = errors.New("its checksum is wrong, so it has been changed or cut short")
	errMalformed = errors.New("its contents do not agree with its name")
)

func randomHex(digits int) string {
	random := make([]byte, digits/2)
	_, _ = rand.Read(random) // documented never to fail
	return hex.EncodeToString(random)
}

// NewRun returns an ending for the names of backups that are taken together.
func NewRun() string { return randomHex(6) }

func newFolderName(server string, number int, run string) string {
	return fmt.Sprintf("%s%s-%08d-%s", folderPrefix, server, number, cmp.Or(run, NewRun()))
}

func numberOfFolder(folder string) int {
	number, _ := strconv.Atoi(folderName.FindStringSubmatch(folder)[2])
	return number
}

func nameOfPart(index int) string { return fmt.Sprintf("part-%08d", index) }

// isOurs reports whether an Archiver could have written an object.
func isOurs(name string) bool {
	name = strings.TrimSuffix(name, storage.UnfinishedSuffix)
	return partName.MatchString(name) || linkName.MatchString(name)
}

// Point is a place in the log, and a time by which no later write had been acknowledged.
type Point struct {
	store.Origin
	Time time.Time
}

// link is all that the name of an object in a chain says.
type link struct {
	start         int64
	end           Point
	previous, tag string
}

func (l link) String() string {
	return fmt.Sprintf("link-%018d-%018d-%016d-%s-%s-%s", l.start, l.end.Offset, l.end.Time.UnixMicro(), l.end.ID, l.previous, l.tag)
}

func parseLink(name string) (l link, ok bool) {
	fields := linkName.FindStringSubmatch(name)
	if fields == nil {
		return l, false
	}
	number := func(i int) int64 {
		n, _ := strconv.ParseInt(fields[i], 10, 64) // 18 digits fit
		return n
	}
	l = link{number(1), Point{store.Origin{ID: fields[4], Offset: number(2)}, time.UnixMicro(number(3))}, fields[5], fields[6]}
	return l, l.start <= l.end.Offset
}

// seal puts the version and the link's own name before a body, and a checksum after it.
func (l link) seal(body []byte) []byte {
	object := append(fmt.Appendf(nil, heading+"%s\n", formatVersion, l), body...)
	return binary.LittleEndian.AppendUint32(object, crc32.Checksum(object, castagnoli))
}

func (l link) unseal(object []byte) (body []byte, err error) {
	end := len(object) - crc32.Size
	if end < 0 || binary.LittleEndian.Uint32(object[end:]) != crc32.Checksum(object[:end], castagnoli) {
		return nil, errChecksum
	}
	var version int
	if _, err := fmt.Fscanf(bytes.NewReader(object), heading, &version); err == nil && version > formatVersion {
		return nil, fmt.Errorf("it has format version %d, and this Redoubt reads up to version %d: run a newer release", version, formatVersion)
	}
	body, ok := bytes.CutPrefix(object[:end], fmt.Appendf(nil, heading+"%s\n", formatVersion, l))
	if !ok {
		return nil, errMalformed
	}
	return body, nil
}

const (
	pieceHeaderBytes = 16
	maxSealBytes     = 256
)

func appendPiece(body []byte, piece store.Piece) []byte {
	body = binary.LittleEndian.AppendUint64(body, uint64(piece.Time.UnixMicro()))
	body = binary.LittleEndian.AppendUint64(body, uint64(len(piece.Bytes)))
	return append(body, piece.Bytes...)
}

// pieces splits the body of a stretch of log.
func (l link) pieces(body []byte) (pieces []store.Piece, err error) {
	offset := l.start
	for len(body) > pieceHeaderBytes {
		at, sizeBytes := time.UnixMicro(int64(binary.LittleEndian.Uint64(body))), binary.LittleEndian.Uint64(body[8:])
		if body = body[pieceHeaderBytes:]; sizeBytes == 0 || sizeBytes > uint64(len(body)) {
			return nil, errMalformed
		}
		pieces = append(pieces, store.Piece{Offset: offset, Time: at, Bytes: body[:sizeBytes]})
		body, offset = body[sizeBytes:], offset+int64(sizeBytes)
	}
	if len(body) > 0 || offset != l.end.Offset {
		return nil, errMalformed
	}
	return pieces, nil
}

// part is an entry of a snapshot's index.
type part struct{ SizeBytes, Checksum uint32 }

func partOf(data []byte) part { return part{uint32(len(data)), crc32.Checksum(data, castagnoli)} }

func encodeIndex(parts []part) []byte {
	body, _ := binary.Append(nil, binary.LittleEndian, parts) // their size is fixed
	return body
}

func decodeIndex(body []byte) ([]part, error) {
	parts := make([]part, len(body)/binary.Size(part{}))
	if used, _ := binary.Decode(body, binary.LittleEndian, parts); used != len(body) || used == 0 {
		return nil, errMalformed
	}
	return parts, nil
}
