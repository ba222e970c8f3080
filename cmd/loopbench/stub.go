package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/loopbench/loopbench/internal/escape"
	"github.com/loopbench/loopbench/internal/localserver"
	"github.com/loopbench/loopbench/internal/outdir"
	"github.com/loopbench/loopbench/internal/textfile"
	"github.com/loopbench/loopbench/span"
	"github.com/loopbench/loopbench/stubmodel"
)

const (
	stubAuthorityFile = "stub-ca.pem"
	stubMaxTranscript = 64 << 20
	// stubGrace is how long requests in progress may take after Ctrl-C.
	stubGrace = 2 * time.Second
)

type stubOptions struct {
	config                                stubmodel.Config
	addr, transcript, faults, record, out string
	tls                                   bool
}

func newStubCommand() *cobra.Command {
	var o stubOptions
	cmd := &cobra.Command{
		Use:   "stub",
		Short: "Serve a stub model, to run an agent against for free",
		Long: `Stub serves OpenAI chat completions and Responses, and Anthropic Messages, plain
and streamed, until Ctrl-C. It prints its URL, which works as the base URL of
either provider's SDK, with any key.`,
		Example: `  loopbench stub --addr 127.0.0.1:8080
  loopbench stub --prompt-token-delay 20us --output-token-delay 10ms --jitter 0.2
  loopbench stub --record spans.jsonl      # profile an agent in any language
  loopbench stub --faults ok:9,429         # rate-limit every tenth request`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.addr, "addr", "127.0.0.1:0", "`HOST:PORT` to listen on; port 0 takes a free one")
	flags.BoolVar(&o.tls, "tls", false, "serve HTTPS, and save the certificate to trust as "+stubAuthorityFile+" under --out")
	addStubDelayFlags(cmd, &o.config)
	flags.IntVar(&o.config.ReplyTokens, "reply-tokens", 0, "length of a generated reply (default 32)")
	flags.IntVar(&o.config.ToolRounds, "tool-rounds", 0, "replies that call a tool after each user message, if tools are offered (default 1)")
	flags.StringVar(&o.transcript, "transcript", "", "play the replies in this `file` instead of generating them")
	flags.StringVar(&o.faults, "faults", "", "what happens to each request in turn, over and over: a `list` of ok, 429, 500 and cut, each with an optional :count")
	flags.DurationVar(&o.config.RetryAfter, "retry-after", time.Second, "the wait that a 429 asks for")
	flags.BoolVar(&o.config.DrainOnly, "drain-only", false, "discard each body unread and answer at once, for benchmarks")
	flags.StringVar(&o.record, "record", "", "append a span line for each request to this `file` (CSV if it ends in .csv)")
	addOutFlag(cmd, &o.out)
	return cmd
}

func (o *stubOptions) run(cmd *cobra.Command) (err error) {
	handler, err := o.handler(cmd)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	if o.record != "" {
		file, openErr := openStubRecord(o.record, cmd.OutOrStdout(), stop)
		if openErr != nil {
			return fmt.Errorf("--record: %w", openErr)
		}
		recorder := span.NewRecorder(file, span.Config{CSV: strings.EqualFold(filepath.Ext(o.record), ".csv")})
		defer func() { err = errors.Join(err, recorder.Close(), file.Close()) }()
		handler = recorder.Handler(handler)
	}
	server, err := localserver.Start(o.addr, o.tls, handler, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	defer server.Stop(stubGrace)
	if err := o.announce(cmd, server); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return nil
	case err := <-server.Failed():
		return err
	}
}

func (o *stubOptions) handler(cmd *cobra.Command) (_ http.Handler, err error) {
	config := withStubDelayFlags(cmd, o.config)
	if config.Faults, err = parseStubFaults(o.faults); err != nil {
		return nil, fmt.Errorf("--faults: %w", err)
	}
	for _, name := range []string{"reply-tokens", "tool-rounds", "retry-after"} {
		// In the stub's configuration, zero would silently mean the default.
		if flag := cmd.Flag(name); flag.Changed && strings.TrimSuffix(flag.Value.String(), "s") == "0" {
			return nil, fmt.Errorf("--%s must be more than zero", name)
		}
	}
	if o.transcript != "" {
		if config.Transcript, err = textfile.Read(o.transcript, cmd.InOrStdin(), stubMaxTranscript); err != nil {
			return nil, err
		}
	}
	handler, err := newStub(config)
	if err != nil {
		// The stub does not know the name of the file.
		if rest, ok := strings.CutPrefix(err.Error(), "transcript:"); ok {
			err = errors.New(textfile.Name(o.transcript) + ":" + rest)
		}
	}
	return handler, err
}

// announce says where the stub is. The URL comes last, so that a script which
// waits for it finds everything ready.
func (o *stubOptions) announce(cmd *cobra.Command, server *localserver.Server) error {
	stderr := cmd.ErrOrStderr()
	if o.tls {
		dir, err := outdir.Open(o.out)
		if err != nil {
			return err
		}
		defer dir.Close()
		if err := errors.Join(dir.Write(stubAuthorityFile, server.Authority), dir.Commit()); err != nil {
			return err
		}
		fmt.Fprintf(stderr, "Clients must trust %s: for example, by SSL_CERT_FILE or NODE_EXTRA_CA_CERTS.\n", escape.Line(dir.Path(stubAuthorityFile)))
	}
	if server.Exposed {
		fmt.Fprintln(stderr, "Warning: other machines can reach this address, and the stub asks for no key.")
	}
	fmt.Fprintln(stderr, "Serving /v1/chat/completions, /v1/responses and /v1/messages until Ctrl-C.")
	_, err := fmt.Fprintln(cmd.OutOrStdout(), server.URL)
	return err
}

// A stubRecord is the span file of a stub. It stops the stub at its first write
// error, which the user would otherwise learn of after the run was wasted.
type stubRecord struct {
	io.Writer
	file *os.File // nil for stdout
	stop func()
}

func openStubRecord(path string, stdout io.Writer, stop func()) (*stubRecord, error) {
	if path == "-" {
		return &stubRecord{Writer: stdout, stop: stop}, nil
	}
	// Appending loses no earlier recording, and each has its own run names.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	return &stubRecord{file, file, stop}, err
}

func (r *stubRecord) Write(p []byte) (int, error) {
	n, err := r.Writer.Write(p)
	if err != nil {
		r.stop()
	}
	return n, err
}

func (r *stubRecord) Close() error {
	if r.file == nil {
		return nil
	}
	return r.file.Close()
}
