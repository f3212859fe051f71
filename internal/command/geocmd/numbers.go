package geocmd

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"redoubt/internal/command"
	"redoubt/internal/resp"
	"redoubt/internal/types/geo"
)

// parsePoint reads the longitude and the latitude at the start of args.
func parsePoint(args [][]byte) (p geo.Point, err error) {
	if p.Longitude, err = command.Float(args[0]); err != nil {
		return p, err
	}
	if p.Latitude, err = command.Float(args[1]); err != nil || p.IsOnMap() {
		return p, err
	}
	return p, command.Errorf("ERR invalid longitude,latitude pair %s,%s", quoteDegrees(p.Longitude), quoteDegrees(p.Latitude))
}

// quoteDegrees is C's "%f", which spells infinity "inf".
func quoteDegrees(degrees float64) string {
	return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(degrees, 'f', 6, 64), "+"))
}

func parseUnit(arg []byte) (meters float64, err error) {
	switch {
	case command.Is(arg, "m"):
		return 1, nil
	case command.Is(arg, "km"):
		return 1000, nil
	case command.Is(arg, "ft"):
		return 0.3048, nil
	case command.Is(arg, "mi"):
		return 1609.34, nil
	}
	return 0, command.Error("ERR unsupported unit provided. please use M, KM, FT, MI")
}

// writeDistance writes four decimals. Like Redis it scales before it rounds.
func writeDistance(w *resp.Writer, distance float64) {
	var room [32]byte
	w.Bulk(strconv.AppendFloat(room[:0], math.RoundToEven(distance*1e4)/1e4, 'f', 4, 64))
}

// writePoint writes doubles of up to 17 decimals, which is more than Writer.Float gives.
func writePoint(w *resp.Writer, p geo.Point) {
	w.Array(2)
	for _, degrees := range [...]float64{p.Longitude, p.Latitude} {
		var room [32]byte
		text := bytes.TrimSuffix(bytes.TrimRight(strconv.AppendFloat(room[:0], degrees, 'f', 17, 64), "0"), []byte("."))
		if w.RESP3 {
			w.Bytes = append(append(append(w.Bytes, ','), text...), "\r\n"...)
		} else {
			w.Bulk(text)
		}
	}
}
