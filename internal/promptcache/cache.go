package promptcache

import (
	"slices"
	"time"
)

// A Prefix is a start of a prompt that a cache could keep.
type Prefix struct {
	// Key identifies all of its content, and the settings that it depends on.
	Key    uint64
	Tokens int
	// Place says that a marker's look-back stops here. See [Rules.LookBack].
	Place bool
	// Lifetime is how long the request wants the prefix kept, or 0 if it is not to be written.
	Lifetime time.Duration
}

// Usage is how many of a prompt's tokens were read from the cache, and written to it.
type Usage struct {
	Read, Written int
	// WrittenLong is the part of Written that is kept for [Rules.LongLifetime].
	WrittenLong int
}

// A Cache simulates a provider's prompt cache. It holds keys and no text, and
// forgets the least recently used when it is full. The zero value is empty and
// ready, and it is safe for concurrent use.
type Cache struct {
	entries table[entry]
	sizes   table[size] // by a block's hash, since most blocks are sent again and again
}

type entry struct {
	tokens   int
	lifetime time.Duration
	used     int64 // Unix nanoseconds
}

// A Lookup is what a request finds in a cache, and what it would leave there.
type Lookup struct {
	Usage
	// Tokens is the request's, or more if the writer of what was read counted that as more.
	Tokens int

	cache *Cache
	kept  []Prefix // to write or to renew
}

// Lookup finds the longest of a request's prefixes that the rules let it read.
// It changes nothing until [Lookup.Commit].
func (c *Cache) Lookup(r Request, now time.Time) Lookup {
	rules, prefixes := r.Rules, r.Prefixes
	l := Lookup{cache: c}
	hit := -1
	reach := 0 // the places that the nearest later marker has yet to try
	for i, p := range slices.Backward(prefixes) {
		if p.Lifetime > 0 {
			reach = max(rules.LookBack, 1)
		}
		if reach == 0 || !p.Place && p.Lifetime == 0 {
			continue
		}
		reach--
		if e, live := c.find(p.Key, now); live {
			// The count is the writer's, so that a read equals the earlier write.
			hit, l.Read = i, e.tokens
			l.kept = append(l.kept, Prefix{Key: p.Key, Tokens: e.tokens, Lifetime: e.lifetime})
			break
		}
	}
	for i, p := range prefixes {
		if p.Lifetime == 0 || i == hit {
			continue
		}
		if i > hit {
			p.Tokens = max(p.Tokens, l.Read+l.Written)
			if l.Written = p.Tokens - l.Read; p.Lifetime == rules.LongLifetime {
				l.WrittenLong = l.Written
			}
		}
		l.kept = append(l.kept, p)
	}
	if rules.Step > 0 {
		// These providers neither charge for a write nor report it.
		l.Usage = Usage{Read: l.Read - l.Read%rules.Step}
	}
	l.Tokens = max(r.Tokens, l.Read+l.Written+replyTokens)
	return l
}

// Commit stores what the request wrote and renews what it read, as a provider
// does when it starts to reply.
func (l Lookup) Commit(now time.Time) {
	for _, p := range l.kept {
		e, live := l.cache.find(p.Key, now)
		if !live {
			e = entry{tokens: p.Tokens, lifetime: p.Lifetime}
		}
		e.used = now.UnixNano()
		l.cache.entries.put(p.Key, e)
	}
}

func (c *Cache) find(key uint64, now time.Time) (e entry, live bool) {
	e, found := c.entries.get(key)
	return e, found && time.Duration(now.UnixNano()-e.used) <= e.lifetime
}
