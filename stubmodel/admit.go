package stubmodel

import (
	"context"
	"sync"
	"time"
)

const (
	// admittedBytes is the most that the large bodies in memory may add up to.
	// Further ones wait in their connections, unread.
	admittedBytes = 2 * maxBody
	// largeBody is the size up to which a body never waits, and the unit of room.
	largeBody = 256 << 10
	// stalled is how long an upload may keep others waiting.
	stalled = 5 * time.Second
)

// A door lets bodies into memory in turn, as there is room for them.
type door struct {
	turn chan struct{} // held while taking room, so that no two wait with half of theirs
	room chan struct{} // holds a token for each unit in use
}

func newDoor() door {
	return door{turn: make(chan struct{}, 1), room: make(chan struct{}, admittedBytes/largeBody)}
}

// A ticket is a body's room.
type ticket struct {
	leave  func() // may be called again
	upload *time.Timer
}

// enter waits for room for a body of the stated length.
func (d door) enter(length int64) *ticket {
	if length < 0 {
		length = trustedLength
	}
	if length <= largeBody || length > maxBody {
		return &ticket{leave: func() {}}
	}
	units := (length-1)/largeBody + 1
	d.turn <- struct{}{}
	for range units {
		d.room <- struct{}{}
	}
	<-d.turn
	leave := sync.OnceFunc(func() {
		for range units {
			<-d.room
		}
	})
	return &ticket{leave, time.AfterFunc(stalled, leave)}
}

// uploaded notes that the body has arrived, or never will.
func (t *ticket) uploaded() {
	if t.upload != nil {
		t.upload.Stop()
	}
}

type ticketKey struct{}

// Admit implements provider.Admitter.
func (s *stub) Admit(ctx context.Context, length int64) (context.Context, func()) {
	t := s.ticket(ctx, length)
	return context.WithValue(ctx, ticketKey{}, t), t.leave
}

// ticket returns the room that a recorder took for a request, or else waits for some.
func (s *stub) ticket(ctx context.Context, length int64) *ticket {
	if t, ok := ctx.Value(ticketKey{}).(*ticket); ok {
		return t
	}
	if s.config.DrainOnly {
		length = 0
	}
	return s.door.enter(length)
}
