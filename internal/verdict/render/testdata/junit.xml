<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="loopbench gate" tests="7" failures="2" errors="0" skipped="4">
    <testcase classname="example.com/chat" name="BenchmarkRender/msgs=256" file="chat/render.go" time="3.000">
      <failure message="time: CPU time +1500.0%">time: CPU time +1500.0%&#xA;culprit: chat.Render at chat/render.go:12 (for CPU time; edited by this change)&#xA;growth: was about N^1.0, now about N^2.0&#xA;culprit: chat.Render at chat/render.go:12 (for B/op; edited by this change)&#xA;dependency: example.com/dep moved from v1.2.0 to v1.3.0&#xA;</failure>
    </testcase>
    <testcase classname="example.com/chat" name="BenchmarkSend" time="297.000">
      <skipped message="time: between -3.0% and +14.0%">time: between -3.0% and +14.0%&#xA;</skipped>
      <system-out>improved: bytes: 2 KiB → 1 KiB&#xA;</system-out>
    </testcase>
    <testcase classname="example.com/chat" name="BenchmarkParse">
      <failure message="failed: panics on head">failed: panics on head&#xA;  | panic: no&#xA;  | &#x9;parse.go:3&#xA;</failure>
    </testcase>
    <testcase classname="example.com/chat" name="BenchmarkOld">
      <system-out>allowed as deliberate: missing: head does not have it&#xA;</system-out>
    </testcase>
    <testcase classname="example.com/chat" name="BenchmarkLoad">
      <skipped message="fails on the base"></skipped>
    </testcase>
    <testcase classname="example.com/chat" name="BenchmarkFresh">
      <skipped message="is new"></skipped>
    </testcase>
    <testcase classname="example.com/far" name="(package)">
      <skipped message="the change cannot reach this package"></skipped>
    </testcase>
    <system-out>Regression: BenchmarkRender/msgs=N was about N^1.0, now about N^2.0, and 1 other benchmark failed the gate too; compared 2 of 5 benchmarks, by wall time only and not CPU time; skipped 1 package that the change cannot reach.&#xA;This change loosens the gate&#39;s policy: The threshold rises from 5% to 50%.</system-out>
  </testsuite>
</testsuites>
