package nameupdate

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"

	"redoubt/internal/endpoint/names"
)

// clockTolerance is the seconds by which the server's clock may differ, as RFC 8945 recommends.
const clockTolerance = 300

var addressTypes = []uint16{dns.TypeA, dns.TypeAAAA}

// A session is a TCP connection about one name. All that is said on it is signed, so that
// a server with several views answers queries from the one that it updates.
type session struct {
	ctx  context.Context
	conn net.Conn
	key  key
	name string
}

// read returns the name's own address records.
func (s *session) read() (records []dns.RR, err error) {
	for _, kind := range addressTypes {
		reply, err := s.query(s.name, kind)
		if err != nil {
			return nil, err
		}
		if !isAlias(reply) {
			records = append(records, names.OfType(reply.Answer, kind)...)
		}
	}
	return records, nil
}

func isAlias(reply *dns.Msg) bool { return len(names.OfType(reply.Answer, dns.TypeCNAME)) > 0 }

func (s *session) findZone() (string, error) {
	for _, start := range dns.Split(s.name) {
		reply, err := s.query(s.name[start:], dns.TypeSOA)
		if err != nil {
			return "", err
		}
		if zones := names.OfType(slices.Concat(reply.Answer, reply.Ns), dns.TypeSOA); len(zones) > 0 && !isAlias(reply) {
			return zones[0].Header().Name, nil
		}
	}
	return "", errors.New("the server names no zone for it")
}

// replace swaps all address records in one step, and only if they are still those that were read.
// So an update that was held up on its way does not undo a later one.
func (s *session) replace(old, next []dns.RR) error {
	zone, err := s.findZone()
	if err != nil {
		return err
	}
	ifUnchanged, ifAbsent := new(dns.Msg).SetUpdate(zone), new(dns.Msg).SetUpdate(zone)
	for _, kind := range addressTypes {
		set := []dns.RR{&dns.ANY{Hdr: names.Header(s.name, kind)}}
		ifUnchanged.RemoveRRset(set)
		ifAbsent.RRsetNotUsed(set)
		if had := names.OfType(old, kind); len(had) > 0 {
			ifUnchanged.Used(had)
		} else {
			ifUnchanged.RRsetNotUsed(set)
		}
	}
	ifUnchanged.Insert(next)
	ifAbsent.Insert(next)

	reply, err := s.exchange(ifUnchanged)
	if err == nil && reply.Rcode == dns.RcodeNXRrset { // what was read may have come from a wildcard
		reply, err = s.exchange(ifAbsent)
	}
	switch {
	case err != nil || reply.Rcode == dns.RcodeSuccess:
		return err
	case reply.Rcode == dns.RcodeYXRrset:
		return errors.New("someone else changed it at the same time")
	}
	return fmt.Errorf("the server answers the update with %s; check that it is the primary of %s, and lets the key change A and AAAA records", dns.RcodeToString[reply.Rcode], zone)
}

func (s *session) query(name string, kind uint16) (*dns.Msg, error) {
	query := new(dns.Msg).SetQuestion(name, kind)
	query.RecursionDesired = false
	reply, err := s.exchange(query)
	if err == nil && (!reply.Authoritative || reply.Rcode != dns.RcodeSuccess && reply.Rcode != dns.RcodeNameError) {
		err = fmt.Errorf("the server gives no authoritative answer (%s); check that it has the zone, and allows queries", dns.RcodeToString[reply.Rcode])
	}
	return reply, err
}

func (s *session) exchange(request *dns.Msg) (*dns.Msg, error) {
	request.SetTsig(s.key.name, s.key.algorithm, clockTolerance, time.Now().Unix())
	client := dns.Client{Timeout: attemptTimeout, TsigSecret: map[string]string{s.key.name: s.key.secret}}
	// A dns.Conn that is used again signs as if it went on with the last exchange.
	reply, _, err := client.ExchangeWithConnContext(s.ctx, request, &dns.Conn{Conn: s.conn})
	if reply == nil {
		return nil, err
	}
	switch signature := reply.IsTsig(); {
	case signature == nil && err == nil:
		return nil, fmt.Errorf("the server's answer (%s) is not signed; check that it knows the key", dns.RcodeToString[reply.Rcode])
	case signature == nil:
	case signature.Error == dns.RcodeBadTime:
		return nil, fmt.Errorf("the server's clock differs from this one by more than %d s (BADTIME)", clockTolerance)
	case signature.Error != dns.RcodeSuccess:
		return nil, fmt.Errorf("the server rejects the key (%s); check that its name, algorithm and secret are the same there", dns.RcodeToString[int(signature.Error)])
	case reply.Rcode == dns.RcodeNotAuth: // which the library takes for a bad signature
		return nil, errors.New("the server is not the primary of the zone (NOTAUTH)")
	}
	return reply, err
}

// describe gives the same text for the same records, in whatever order and case they came.
func describe(records []dns.RR) string {
	var texts []string
	for _, record := range records {
		texts = append(texts, fmt.Sprintf("%s (TTL %d)", dns.Field(record, 1), record.Header().Ttl))
	}
	slices.Sort(texts)
	return strings.Join(texts, ", ")
}
