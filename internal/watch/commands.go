package watch

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"redoubt/internal/config"
	"redoubt/internal/glob"
)

// As in Redis, these change only the sentinel that is given them.

// Reasons why a command about a name is refused.
var (
	ErrNoSuchName = errors.New("no primary has that name")
	ErrNameTaken  = errors.New("a primary has that name")
)

func (w *Watcher) with(name string, use func(*set) error) (err error) {
	w.locked(func() {
		if err = ErrNoSuchName; w.sets[name] != nil {
			err = use(w.sets[name])
		}
	})
	return err
}

func (w *Watcher) saveUnless(err error) error {
	if err != nil {
		return err
	}
	return w.Save()
}

// Monitor begins to watch a primary.
func (w *Watcher) Monitor(watched config.Watched) (err error) {
	w.locked(func() {
		switch {
		case w.sets[watched.Name] != nil:
			err = ErrNameTaken
		case len(w.sets) >= config.MaxWatched:
			err = fmt.Errorf("at most %d primaries can be watched", config.MaxWatched)
		default:
			w.addSet(watched, w.removed[watched.Name], ruling{})
			delete(w.removed, watched.Name)
		}
	})
	return w.saveUnless(err)
}

// Remove leaves a primary and its replicas to themselves.
func (w *Watcher) Remove(name string) error {
	return w.saveUnless(w.with(name, func(s *set) error {
		w.announce(s, "-monitor", s.primary)
		if s.stop(); s.filed != nil {
			w.removed[name] = s.filed
		}
		delete(w.sets, name)
		return nil
	}))
}

// Set changes all of some options, each given by its name and then its values, or none.
func (w *Watcher) Set(name string, args []string) error {
	const maxOptions, maxValueBytes = 64, 1024
	return w.saveUnless(w.with(name, func(s *set) error {
		texts := maps.Clone(s.texts)
		var changes []string
		for len(args) > 0 {
			option := strings.ToLower(args[0])
			arity := config.WatchOptionArity(option)
			if arity == 0 || arity >= len(args) {
				return fmt.Errorf("Unknown option or number of arguments for SENTINEL SET '%.128s'", args[0]) //nolint:staticcheck // Redis's text
			}
			values := args[1 : 1+arity]
			text := strings.Join(values, " ")
			err := texts.Set(option, values...)
			if option == "auth-pass" {
				text = "******"
			}
			if errors.Is(err, config.ErrScriptOverNetwork) {
				return err
			} else if whole := strings.Join(values, ""); err != nil || !utf8.ValidString(whole) || len(whole) > maxValueBytes || len(texts) > maxOptions {
				return fmt.Errorf("Invalid argument '%.128s' for SENTINEL SET '%s'", text, option) //nolint:staticcheck // Redis's text
			}
			changes, args = append(changes, option+" "+text), args[1+arity:]
		}
		w.setOptions(s, texts)
		for _, change := range changes {
			w.announce(s, "+set", s.primary, change)
		}
		w.hurry(s)
		return nil
	}))
}

// Reset forgets the sentinels that do not answer, and the replicas that do not answer or have left, of the
// primaries whose names match. Redis forgets the others too, and could not find them again without the primary.
func (w *Watcher) Reset(pattern string) (count int, err error) {
	w.locked(func() {
		for name, s := range w.sets {
			if !glob.Match([]byte(pattern), []byte(name)) {
				continue
			}
			opinions := w.opinionsOn(s)
			s.fellows = slices.DeleteFunc(s.fellows, func(a *acquaintance) bool {
				_, watches := opinions[w.fellows[a.Endpoint]]
				return !watches || w.fellows[a.Endpoint].fault != nil
			})
			s.replicas = slices.DeleteFunc(s.replicas, func(v *server) bool {
				hasLeft := !v.isAnswering() || !v.isOwed && !w.follows(v, s.primary) && !w.follows(s.primary, v)
				if hasLeft {
					v.stop()
				}
				return hasLeft
			})
			w.announce(s, "+reset-master", s.primary)
			count++
		}
	})
	return count, w.Save()
}
