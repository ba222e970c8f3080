package main

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync"
	"time"
)

// startLoad keeps every core busy in bursts, as a neighbour on a shared runner
// does, until stop is called. It is part of this process, and cannot outlive it.
func startLoad(seed uint64) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var workers sync.WaitGroup
	for i := range runtime.GOMAXPROCS(0) {
		workers.Go(func() { burn(ctx, rand.New(rand.NewPCG(seed, uint64(i)))) })
	}
	return func() {
		cancel()
		workers.Wait()
	}
}

// burn works about three quarters of the time, on a stretch of memory that is
// now within the caches and now far beyond them.
func burn(ctx context.Context, random *rand.Rand) {
	memory := make([]byte, 64<<20)
	for ctx.Err() == nil {
		stretch := memory[:len(memory)>>random.IntN(12)]
		for end := time.Now().Add(time.Duration(random.IntN(300)) * time.Millisecond); time.Now().Before(end); {
			for range 10000 {
				stretch[random.IntN(len(stretch))]++
			}
		}
		time.Sleep(time.Duration(random.IntN(100)) * time.Millisecond)
	}
}
