package nameserver

import (
	"math/rand/v2"
	"slices"

	"github.com/miekg/dns"

	"redoubt/internal/endpoint/names"
)

// maxUDPBytes fits the smallest IPv6 packet, so that no answer is fragmented.
const maxUDPBytes = 1232

func (t *table) respond(query *dns.Msg, isUDP bool) *dns.Msg {
	reply, edns := new(dns.Msg).SetReply(query), query.IsEdns0()
	var glue []dns.RR
	switch {
	case query.Opcode != dns.OpcodeQuery:
		reply.Rcode = dns.RcodeNotImplemented
	case len(query.Question) != 1 || len(names.OfType(query.Extra, dns.TypeOPT)) > 1:
		reply.Rcode = dns.RcodeFormatError
	case edns != nil && edns.Version() != 0:
		reply.Rcode = dns.RcodeBadVers
	default:
		t.answer(query.Question[0], reply)
		glue = t.glueFor(reply.Answer)
	}

	room := dns.MinMsgSize
	if edns != nil {
		reply.SetEdns0(maxUDPBytes, edns.Do())
		room = min(max(room, int(edns.UDPSize())), maxUDPBytes)
	}
	if !isUDP {
		room = dns.MaxMsgSize
	}
	// Glue only saves a query, and is not worth a second try over TCP.
	withoutGlue := reply.Extra
	reply.Compress = true
	if reply.Extra = slices.Concat(glue, withoutGlue); reply.Len() > room {
		reply.Extra = withoutGlue
		reply.Truncate(room)
	}
	return reply
}

func (t *table) answer(question dns.Question, reply *dns.Msg) {
	name, kind := dns.CanonicalName(question.Name), question.Qtype
	apex := t.apexOf(name)
	entry, exists := t.entries[name]
	switch {
	case apex == "" || question.Qclass != dns.ClassINET || kind == dns.TypeAXFR || kind == dns.TypeIXFR:
		reply.Rcode = dns.RcodeRefused
		return
	case name == apex && (kind == dns.TypeSOA || kind == dns.TypeANY):
		reply.Answer = []dns.RR{t.startOfAuthority(apex)}
	case name == apex && kind == dns.TypeNS:
		reply.Answer = []dns.RR{&dns.NS{Hdr: names.Header(apex, dns.TypeNS), Ns: t.nameServer()}}
	case entry.isInDoubt || !exists && !t.isInformed:
		reply.Rcode = dns.RcodeServerFailure
		return
	case !exists:
		reply.Rcode = dns.RcodeNameError
	case kind == dns.TypeANY && len(entry.records) > 0:
		reply.Answer = []dns.RR{&dns.HINFO{Hdr: names.Header(name, dns.TypeHINFO), Cpu: "RFC8482"}}
	default:
		reply.Answer = names.OfType(entry.records, kind)
	}

	reply.Authoritative = true
	if len(reply.Answer) == 0 {
		reply.Ns = []dns.RR{t.startOfAuthority(apex)}
	}
	for i, record := range reply.Answer {
		reply.Answer[i] = dns.Copy(record)
		reply.Answer[i].Header().Name = question.Name // resolvers vary its case, to tell forged answers
	}
	// Most clients take the first address.
	rand.Shuffle(len(reply.Answer), func(i, j int) { reply.Answer[i], reply.Answer[j] = reply.Answer[j], reply.Answer[i] })
}

// glueFor returns the addresses of the hosts that records point to.
func (t *table) glueFor(records []dns.RR) (glue []dns.RR) {
	hosts := make(map[string]bool)
	for _, record := range records {
		switch record := record.(type) {
		case *dns.SRV:
			hosts[record.Target] = true
		case *dns.NS:
			hosts[record.Ns] = true
		}
	}
	for host := range hosts {
		glue = append(glue, t.entries[host].records...)
	}
	return glue
}
