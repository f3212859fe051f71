package grammar

import (
	"strconv"
	"strings"
)

const (
	maxInt = "9223372036854775807"
	minInt = "-9223372036854775808"
)

var keyFamilies = []string{"string", "hash", "list", "set", "zset", "lexset"}

// familyWords are the words that the files of single families add.
var familyWords = map[string]func(*Generator) []string{}

// words expands a word of a pattern into arguments.
func (g *Generator) words(word string) []string {
	if draw := familyWords[word]; draw != nil {
		return draw(g)
	}
	var words []string
	switch word {
	case "lists", "sets", "zsets":
		g.keys = 1 + g.rng.IntN(3)
		words = append(words, strconv.Itoa(g.keys))
		for range g.keys {
			words = append(words, g.key(strings.TrimSuffix(word, "s")))
		}
	case "weights":
		for range g.keys {
			words = append(words, pick(g, "1", "2", "-1", "0", "0.5", "3", "inf"))
		}
	case "twokeys":
		family := pick(g, keyFamilies...)
		words = append(words, g.key(family), g.key(family))
	default:
		words = append(words, g.word(word))
	}
	return words
}

// key usually belongs to the family, and now and then to any.
func (g *Generator) key(family string) string {
	if g.oneIn(25) {
		family = pick(g, keyFamilies...)
	}
	if g.oneIn(40) {
		return g.KeyPrefix + family + strings.Repeat("k", 300)
	}
	return g.KeyPrefix + family + pick(g, "1", "1", "2", "2", "\x00\xff\r\n")
}

func (g *Generator) word(word string) string {
	switch word {
	case "string", "hash", "list", "set", "zset", "lexset":
		return g.key(word)
	case "key":
		return g.key(pick(g, keyFamilies...))
	case "db":
		return pick(g, "0", "0", "0", "1", "1", "15", "16")
	case "typename":
		return pick(g, "string", "hash", "list", "set", "ZSET", "stream")
	case "pattern":
		return pick(g, "*", "?", "*1", "m1*", "[a-c]", "[^a]*", "*s?t*", `\a`, "[", "", "*\xff*", "m*0*")
	case "value":
		return g.value()
	case "member":
		return g.member()
	case "crowd":
		return "m" + g.between(0, 1500)
	case "lexbound":
		return pick(g, "-", "+", "["+g.member(), "("+g.member(), "[m"+g.between(0, 99), "(m"+g.between(0, 99))
	case "bound":
		return pick(g, "", "", "(") + pick(g, g.word("score"), g.word("number"), "-inf", "+inf")
	}
	if number, ok := g.number(word); ok {
		return number
	}
	if word != strings.ToUpper(word) {
		panic("the grammar has the unknown word " + word)
	}
	if g.oneIn(10) {
		return strings.ToLower(word)
	}
	return word
}

func (g *Generator) number(word string) (number string, ok bool) {
	switch word {
	case "number":
		number = g.between(-200, 1300)
	case "integer":
		number = g.mostly(g.between(-3, 9), "127", "128", "-32769", "2147483648", "9007199254740993", maxInt, minInt)
	case "float":
		number = g.mostly(g.between(-9, 9)+"."+g.between(0, 999), "0.1", "-0", "3e3", "1e-9", "1e25", "0x1p4", "inf", "1e4932")
	case "score":
		number = g.mostly(g.between(-3, 5), "0.1", "2.5", "-0", "1e17", "1e-7", "1.7e308", "9007199254740993", "inf", "-inf")
	case "index":
		number = g.mostly(g.between(-6, 6), "0", "-1", g.between(-900, 900), g.between(-150, 150), maxInt, minInt)
	case "count":
		number = g.mostly(g.between(1, 4), "0", "-1", "-3", "10", "200", "-200")
	case "offset":
		number = g.mostly(g.between(0, 12), "-1", "63", "300", "536870912")
	case "seconds":
		number = g.mostly("1000", "0", "-1", "9000000000", "9223372036854775")
	case "millis":
		number = g.mostly("1000000", "0", "-1", "9000000000000", maxInt)
	case "unixseconds": // in the year 2100
		number = g.mostly("410244480"+g.between(0, 3), "1", "0", "9223372036854776")
	case "unixmillis":
		number = g.mostly("410244480"+g.between(0, 3)+pick(g, "000", "499", "500"), "1", "-1", "281474976710656")
	}
	return number, number != ""
}

func (g *Generator) member() string {
	if g.oneIn(40) {
		return strings.Repeat("x", pick(g, 64, 65, 300))
	}
	return g.mostly(pick(g, "a", "b", "c", "d", "e", "1", "2"), "", "ab", "01", "-1", "1.0", "m1", "\x00", "\xff\r\n", maxInt)
}

func (g *Generator) value() string {
	length := g.rng.IntN(12)
	if g.oneIn(12) {
		length = pick(g, 63, 64, 65, 127, 128, 255, 256, 1000)
	}
	value := make([]byte, length)
	for i := range value {
		value[i] = pick[byte](g, 'a', 'b', 'c', '1', '2', ' ', 0, 0xff)
	}
	return string(value)
}

// mostly returns usual three times in four, and otherwise an edge.
func (g *Generator) mostly(usual string, edges ...string) string {
	if g.oneIn(4) {
		return pick(g, edges...)
	}
	return usual
}

func (g *Generator) between(low, high int) string {
	return strconv.Itoa(low + g.rng.IntN(high-low+1))
}
