package config

import (
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A cipher is a suite from before TLS 1.3, with every word by which OpenSSL's lists select it.
type cipher struct {
	id    uint16
	words string
}

const (
	anyCipher = " ALL DEFAULT HIGH ECDH ECDHE EECDH kECDHE kEECDH"
	byECDSA   = " ECDSA aECDSA" + anyCipher
	byRSA     = " aRSA" + anyCipher
	inGCM     = " AES AESGCM TLSv1.2"
	inCBC     = " AES CBC SHA SHA1 TLSv1 TLSv1.0"
)

// ciphers is the suites that Go holds to be secure.
var ciphers = []cipher{
	{tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, "ECDHE-ECDSA-AES128-GCM-SHA256 AES128" + inGCM + byECDSA},
	{tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, "ECDHE-ECDSA-AES256-GCM-SHA384 AES256" + inGCM + byECDSA},
	{tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, "ECDHE-ECDSA-CHACHA20-POLY1305 CHACHA20 TLSv1.2" + byECDSA},
	{tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA, "ECDHE-ECDSA-AES128-SHA AES128" + inCBC + byECDSA},
	{tls.TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA, "ECDHE-ECDSA-AES256-SHA AES256" + inCBC + byECDSA},
	{tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, "ECDHE-RSA-AES128-GCM-SHA256 AES128" + inGCM + byRSA},
	{tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384, "ECDHE-RSA-AES256-GCM-SHA384 AES256" + inGCM + byRSA},
	{tls.TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256, "ECDHE-RSA-CHACHA20-POLY1305 CHACHA20 TLSv1.2" + byRSA},
	{tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA, "ECDHE-RSA-AES128-SHA AES128" + inCBC + byRSA},
	{tls.TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA, "ECDHE-RSA-AES256-SHA AES256" + inCBC + byRSA},
}

// otherCipherWords select none of those. To OpenSSL, RSA is a key exchange and SHA256 a MAC.
var otherCipherWords = strings.Fields(`3DES ADH AECDH AESCCM AESCCM8 ARIA CAMELLIA COMPLEMENTOFALL COMPLEMENTOFDEFAULT DES DH DHE DSS
	EDH EXP EXPORT IDEA LOW MD5 MEDIUM NULL PSK RC2 RC4 RSA SEED SHA256 SHA384 SRP SSLv2 SSLv3 aDSS aNULL eNULL kDHE kEDH kRSA @STRENGTH`)

func splitCipherList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(":, ", r) })
}

// cipherList reads OpenSSL's notation, but for the order, which Go chooses.
var cipherList = syntax[[]uint16]{parse: func(text string) (chosen []uint16, normal string, err error) {
	var banned []uint16
	for i, term := range splitCipherList(text) {
		selected, known := selectCiphers(strings.TrimLeft(term, "!-+"))
		if !known {
			return nil, "", fmt.Errorf("item %d is not a suite or a keyword that Redoubt knows; list the suites by their OpenSSL names", i+1)
		}
		switch term[0] {
		case '+': // only moves them
		case '!':
			chosen, banned = without(chosen, selected), append(without(banned, selected), selected...)
		case '-':
			chosen = without(chosen, selected)
		default:
			chosen = append(chosen, without(selected, slices.Concat(chosen, banned))...)
		}
	}
	if text != "" && len(chosen) == 0 {
		return nil, "", errors.New("this leaves no suite that Redoubt has: those are ECDHE with AES-GCM, CHACHA20 or AES-CBC and SHA1")
	}
	return chosen, text, nil
}}

// selectCiphers returns the suites that have all of the words in "a+b".
func selectCiphers(term string) (selected []uint16, known bool) {
	matching := slices.Clone(ciphers)
	for word := range strings.SplitSeq(term, "+") {
		hasWord := func(c cipher) bool { return slices.Contains(strings.Fields(c.words), word) }
		isSuiteName := strings.Contains(word, "-") || strings.HasPrefix(word, "TLS_")
		if !isSuiteName && !slices.Contains(otherCipherWords, word) && !slices.ContainsFunc(ciphers, hasWord) {
			return nil, false
		}
		matching = slices.DeleteFunc(matching, func(c cipher) bool { return !hasWord(c) })
	}
	for _, c := range matching {
		selected = append(selected, c.id)
	}
	return selected, true
}

func without(ids, unwanted []uint16) []uint16 {
	return slices.DeleteFunc(ids, func(id uint16) bool { return slices.Contains(unwanted, id) })
}
