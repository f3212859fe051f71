package engine

import (
	"slices"
	"strings"

	cmd "redoubt/internal/command"
)

func clientTracking(c *cmd.Context) error {
	s := sessionOf(c)
	next, err := s.readTrackingOptions(c.Args[3:])
	switch {
	case err != nil:
		return err
	case cmd.Is(c.Args[2], "off"):
		next, s.cachingChosen = nil, false
	case !cmd.Is(c.Args[2], "on"):
		return cmd.ErrSyntax
	default:
		if err := next.follow(s.tracking); err != nil {
			return err
		}
	}
	s.setTracking(next)
	c.Reply.OK()
	return nil
}

func (s *session) readTrackingOptions(options [][]byte) (t *tracking, err error) {
	t = new(tracking)
	flags := map[string]*bool{"bcast": &t.broadcast, "optin": &t.optIn, "optout": &t.optOut, "noloop": &t.noLoop}
	for ; len(options) > 0; options = options[1:] {
		switch name := cmd.Lower(options[0]); {
		case flags[name] != nil:
			*flags[name] = true
		case name == "prefix" && len(options) > 1:
			t.prefixes, options = append(t.prefixes, string(options[1])), options[1:]
		case name != "redirect" || len(options) == 1:
			return nil, cmd.ErrSyntax
		case t.redirect != 0:
			return nil, cmd.Error("ERR A client can only redirect to a single other client")
		default:
			if t.redirect, err = cmd.Int(options[1]); err != nil {
				return nil, err
			}
			if options = options[1:]; s.worker.engine.clients.find(t.redirect) == nil {
				return nil, cmd.Error("ERR The client ID you want redirect to does not exist")
			}
		}
	}
	return t, nil
}

// follow checks new choices, and adds to them the prefixes of the old, which may be nil.
func (t *tracking) follow(old *tracking) error {
	const mustDisable = "before disabling tracking for this client, and then re-enabling it with a different mode."
	if old == nil {
		old = &tracking{broadcast: t.broadcast}
	}
	switch {
	case !t.broadcast && len(t.prefixes) > 0:
		return cmd.Error("ERR PREFIX option requires BCAST mode to be enabled")
	case t.broadcast != old.broadcast:
		return cmd.Error("ERR You can't switch BCAST mode on/off " + mustDisable)
	case t.broadcast && (t.optIn || t.optOut):
		return cmd.Error("ERR OPTIN and OPTOUT are not compatible with BCAST")
	case t.optIn && t.optOut:
		return cmd.Error("ERR You can't specify both OPTIN mode and OPTOUT mode")
	case t.optIn && old.optOut || t.optOut && old.optIn:
		return cmd.Error("ERR You can't switch OPTIN/OPTOUT mode " + mustDisable)
	}
	if err := checkOverlap(t.prefixes, old.prefixes); err != nil {
		return err
	}
	if t.broadcast && len(t.prefixes) == 0 {
		t.prefixes = []string{""}
	}
	t.prefixes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(t.prefixes, old.prefixes))))
	return nil
}

// checkOverlap need compare only neighbours, since a prefix sorts just before what it begins.
func checkOverlap(given, existing []string) error {
	const rule = "ERR Prefix '%s' overlaps with %s prefix '%s'. Prefixes for a single client must not overlap."
	all := slices.Sorted(slices.Values(slices.Concat(given, existing)))
	for i := 1; i < len(all); i++ {
		if !strings.HasPrefix(all[i], all[i-1]) {
			continue
		}
		inPair := func(prefix string) bool { return prefix == all[i-1] || prefix == all[i] }
		at := slices.IndexFunc(given, inPair)
		if at < 0 {
			continue
		}
		if other := slices.IndexFunc(existing, inPair); other >= 0 {
			return cmd.Errorf(rule, given[at], "an existing", existing[other])
		}
		return cmd.Errorf(rule, given[at], "another provided", given[at+1+slices.IndexFunc(given[at+1:], inPair)])
	}
	return nil
}

func clientCaching(c *cmd.Context) error {
	s := sessionOf(c)
	switch yes, no := cmd.Is(c.Args[2], "yes"), cmd.Is(c.Args[2], "no"); {
	case s.tracking == nil:
		return cmd.Error("ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled")
	case yes && !s.tracking.optIn:
		return cmd.Error("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode.")
	case no && !s.tracking.optOut:
		return cmd.Error("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode.")
	case !yes && !no:
		return cmd.ErrSyntax
	}
	s.cachingChosen = true
	c.Reply.OK()
	return nil
}

func (p *profile) redirect() int64 {
	if p.tracking == nil {
		return -1
	}
	return p.tracking.redirect
}

func clientGetRedirect(c *cmd.Context) error {
	c.Reply.Int64(sessionOf(c).redirect())
	return nil
}

func clientTrackingInfo(c *cmd.Context) error {
	s := sessionOf(c)
	flags, prefixes := []string{"off"}, []string(nil)
	if t, chosen := s.tracking, s.cachingChosen; t != nil {
		prefixes, flags = t.prefixes, thoseSet(
			flag{"on", true}, flag{"bcast", t.broadcast}, flag{"optin", t.optIn}, flag{"caching-yes", t.optIn && chosen},
			flag{"optout", t.optOut}, flag{"caching-no", t.optOut && chosen}, flag{"noloop", t.noLoop}, flag{"broken_redirect", t.redirectBroken.Load()})
	}
	c.Reply.Map(3)
	c.Reply.BulkString("flags")
	c.Reply.Set(len(flags))
	c.Reply.BulkStrings(flags...)
	c.Reply.BulkString("redirect")
	c.Reply.Int64(s.redirect())
	c.Reply.BulkString("prefixes")
	c.Reply.Array(len(prefixes))
	c.Reply.BulkStrings(prefixes...)
	return nil
}
