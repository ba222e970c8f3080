package profiles

import (
	"bytes"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const thisModule = "github.com/loopbench/loopbench"

// cpuProfile builds a profile from lines of the form "cost; frame; frame", leaf
// first. A frame is "function file line", and "+" joins inlined ones.
func cpuProfile(samples ...string) *Profile {
	cpu := &profile.ValueType{Type: CPU, Unit: "nanoseconds"}
	p := &Profile{SampleType: []*profile.ValueType{{Type: "samples", Unit: "count"}, cpu}, PeriodType: cpu}
	for _, text := range samples {
		parts := strings.Split(text, "; ")
		cost, _ := strconv.ParseInt(parts[0], 10, 64)
		s := &profile.Sample{Value: []int64{1, cost}}
		for _, call := range parts[1:] {
			location := &profile.Location{ID: uint64(len(p.Location) + 1)}
			for inlined := range strings.SplitSeq(call, " + ") {
				f := append(strings.Fields(inlined), "", "")
				line, _ := strconv.ParseInt(f[2], 10, 64)
				function := &profile.Function{ID: uint64(len(p.Function) + 1), Name: f[0], Filename: f[1]}
				p.Function = append(p.Function, function)
				location.Line = append(location.Line, profile.Line{Function: function, Line: line})
			}
			p.Location, s.Location = append(p.Location, location), append(s.Location, location)
		}
		p.Sample = append(p.Sample, s)
	}
	return p
}

func TestBlameChargesForeignCodeToTheNearestOwnFramePerOp(t *testing.T) {
	base := Side{Ops: 100, Dir: "/old", Profile: cpuProfile(
		"9000; a.com/m.Big /old/big.go 5",
		"1000; runtime.memmove /go/memmove.s 1; a.com/m/sub.Join /old/sub/join.go 7 + a.com/m.Big /old/big.go 6",
	)}
	// Head ran a tenth as often, so that in total nothing grew.
	head := Side{Ops: 10, Dir: "/new", Profile: cpuProfile(
		"910; a.com/m.Big /new/big.go 5",
		"105; runtime.memmove /go/memmove.s 1; a.com/m/sub.Join /new/sub/join.go 17 + a.com/m.Big /new/big.go 6",
		"45; runtime.memmove /go/memmove.s 1; a.com/m/sub.Join /new/sub/join.go 7 + a.com/m.Big /new/big.go 6",
		"5000; runtime.gcBgMarkWorker /go/mgc.go 1",
	)}
	got, err := Blame(base, head, CPU, "a.com/m")
	require.NoError(t, err)
	assert.Equal(t, &Culprit{
		Function: "a.com/m/sub.Join", File: "sub/join.go", Line: 7, Via: "runtime.memmove", Base: 10, Head: 15, Unit: "nanoseconds",
	}, got, "line 17 is hotter, but it is the old line 7")

	got, err = Blame(base, base, CPU, "a.com/m")
	require.NoError(t, err)
	assert.Nil(t, got)

	_, err = Blame(base, head, Bytes, "a.com/m")
	assert.ErrorContains(t, err, "choose one of samples, cpu")
}

func TestOwnFrames(t *testing.T) {
	for _, c := range []struct{ dir, function, file, want string }{
		{"/r/", "a.com/m.v2/x.(*T).M", "/r/svc/x/t.go", "svc/x/t.go"},
		{"/r/", "a.com/m%2ev2.F[go.shape.*b.com/y.T]", "/r/f.go", "f.go"},
		{"/r/", "a.com/m%2ev2_test.BenchmarkF.func1", "/r/f_test.go", "f_test.go"},
		{"/r/", "main.work", "/r/cmd/main.go", "cmd/main.go"},
		{"/r/", "main.main", "_testmain.go", ""},
		{"/r/", "a.com/m%2ev2.F.SplitSeq.func1", "/go/src/strings/iter.go", ""},
		{"/r/", "a.com/m.v2/sdk.F", "/r/vendor/a.com/m.v2/sdk/f.go", ""},
		{"/r/", "a.com/m.v22/x.F", "/r/other/f.go", ""},
		{"", "a.com/m.v2/x.F", "a.com/m.v2/x/f.go", "x/f.go"},
		{"", "a.com/m.v2/x.F", "C:/src/x/f.go", "x/f.go"},
		{"", "a.com/m.v2/x.F.SplitSeq.func1", "strings/iter.go", ""},
		{"", "a.com/m.v2/sdk.F", "/mod/a.com/m.v2/sdk@v1.0.0/f.go", ""},
	} {
		file, own := owner{[]string{"a.com/m.v2"}, c.dir}.file(frame{c.function, c.file, 1})
		assert.Equal(t, c.want, file, c.function)
		assert.Equal(t, c.want != "", own, c.function)
	}
}

func TestAClosureCountsAsItsFunction(t *testing.T) {
	base := Side{Profile: cpuProfile("900; m.F.func1 /m/a.go 5", "10; m.G2 /m/a.go 20")}
	head := Side{Profile: cpuProfile("900; m.F.func2.1 /m/a.go 6", "10; m.G2 /m/a.go 21", "50; m.G2-range1 /m/a.go 23")}
	got, err := Blame(base, head, CPU, "m")
	require.NoError(t, err)
	assert.Equal(t, &Culprit{Function: "m.G2", File: "a.go", Line: 23, Base: 10, Head: 60, Unit: "nanoseconds"}, got)
}

var sink string

func plantedAllocation() (line int) {
	sink = strings.Repeat("x", 8<<20)
	_, _, line, _ = runtime.Caller(0)
	return line - 1
}

func TestBlameOnARealHeapProfile(t *testing.T) {
	take := func() Side {
		runtime.GC()
		var buf bytes.Buffer
		require.NoError(t, pprof.Lookup("allocs").WriteTo(&buf, 0))
		p, err := Parse(buf.Bytes())
		require.NoError(t, err)
		return Side{Profile: p}
	}
	base, line := take(), 0
	for range 8 {
		line = plantedAllocation()
	}
	got, err := Blame(base, take(), Bytes, thisModule)
	require.NoError(t, err)
	require.NotNil(t, got)
	assert.Equal(t, thisModule+"/internal/profiles.plantedAllocation", got.Function)
	assert.Equal(t, place{"internal/profiles/culprit_test.go", line}, place{got.File, got.Line})
	assert.Equal(t, "strings.Repeat", got.Via)
}

func plantedSleep() { time.Sleep(20 * time.Millisecond) }

func plantedLock(mu *sync.Mutex) {
	mu.Lock()
	defer mu.Unlock()
	sink = ""
}

func plantedTimer() { <-time.After(20 * time.Millisecond) }

func traceOf(tb testing.TB, work func()) []byte {
	tb.Helper()
	if trace.IsEnabled() {
		tb.Skip("a trace is being taken already")
	}
	var buf bytes.Buffer
	require.NoError(tb, trace.Start(&buf))
	work()
	trace.Stop()
	return buf.Bytes()
}

func TestWaitsOfARealTrace(t *testing.T) {
	p, err := Waits(bytes.NewReader(traceOf(t, func() {
		var mu sync.Mutex
		var wg sync.WaitGroup
		mu.Lock()
		wg.Go(func() { plantedLock(&mu) })
		for stacks := make([]byte, 1<<20); !bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte("[sync.Mutex.Lock")); {
			runtime.Gosched()
		}
		plantedSleep()
		mu.Unlock()
		wg.Wait()
		plantedTimer()
	})))
	require.NoError(t, err)
	require.NoError(t, p.CheckValid())
	const pkg = thisModule + "/internal/profiles."
	stalls := tally(readStacks(Side{Profile: p}, 0, []string{thisModule}))
	delays := tally(readStacks(Side{Profile: p}, 1, []string{thisModule}))
	assert.Positive(t, stalls[pkg+"plantedSleep"]["time.Sleep"].total())
	assert.Positive(t, stalls[pkg+"plantedLock"].total())
	assert.Positive(t, delays[pkg+"plantedTimer"].total())
	assert.Zero(t, stalls[pkg+"plantedTimer"].total())
}

func TestBlameWaitPrefersTheCauseToItsEcho(t *testing.T) {
	waits := func(sleep, receive int64) Side {
		p := cpuProfile("0; time.Sleep; m.nap /m/a.go 1", "0; runtime.chanrecv1; m.collect /m/a.go 2")
		p.SampleType = newWaitProfile().SampleType
		p.Sample[0].Value, p.Sample[1].Value = []int64{sleep, sleep}, []int64{0, receive}
		return Side{Profile: p}
	}
	for want, head := range map[string]Side{"m.nap": waits(1000, 3000), "m.collect": waits(12, 3000)} {
		got, err := BlameWait(waits(10, 10), head, "m")
		require.NoError(t, err)
		assert.Equal(t, want, got.Function)
	}
}

func TestWaitsRefusesADamagedTrace(t *testing.T) {
	whole := traceOf(t, runtime.Gosched)
	for _, data := range [][]byte{nil, []byte("go 9.99 trace\x00\x00\x00"), whole[:len(whole)/2]} {
		_, err := Waits(bytes.NewReader(data))
		assert.ErrorContains(t, err, "cannot read the execution trace")
	}
}
