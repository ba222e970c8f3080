// Package localserver serves a handler on this machine, with or without TLS,
// for as long as a command needs it.
package localserver

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"
)

// A Server is a handler being served.
type Server struct {
	// URL is where a client on this machine reaches it.
	URL string
	// Exposed reports whether other machines may reach it too.
	Exposed bool
	// Authority is the certificate, in PEM, that a client must trust. It is nil without TLS.
	Authority []byte

	server  *http.Server
	failed  chan error
	running sync.RWMutex // held for reading by each handler
}

// Start serves handler at addr, which is HOST:PORT. An empty host means
// loopback, and port 0 a free one. Connection errors are logged to warnings.
func Start(addr string, useTLS bool, handler http.Handler, warnings io.Writer) (*Server, error) {
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q: want HOST:PORT, such as 127.0.0.1:8080", addr)
	}
	if host == "" {
		host = "127.0.0.1"
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address, or port 0 for a free one", err)
	}
	bound := listener.Addr().(*net.TCPAddr)
	if bound.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	where := url.URL{Scheme: "http", Host: net.JoinHostPort(host, strconv.Itoa(bound.Port))}

	s := &Server{Exposed: !bound.IP.IsLoopback(), failed: make(chan error, 1)}
	s.server = &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.running.RLock()
			defer s.running.RUnlock()
			handler.ServeHTTP(w, r)
		}),
		ReadHeaderTimeout: time.Minute,
		IdleTimeout:       10 * time.Minute,
		ErrorLog:          log.New(warnings, "", 0),
	}
	serve := s.server.Serve
	if useTLS {
		var certificate tls.Certificate
		if certificate, s.Authority, err = newCertificate(host); err != nil {
			return nil, errors.Join(fmt.Errorf("cannot make a certificate: %w", err), listener.Close())
		}
		s.server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{certificate}}
		serve = func(l net.Listener) error { return s.server.ServeTLS(l, "", "") }
		where.Scheme = "https"
	}
	s.URL = where.String()
	go func() {
		if err := serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.failed <- err
		}
	}()
	return s, nil
}

// Failed yields the error if the server stops by itself.
func (s *Server) Failed() <-chan error { return s.failed }

// Stop waits up to grace for the requests in progress, then closes their
// connections. It returns once every handler has returned.
func (s *Server) Stop(grace time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	if s.server.Shutdown(ctx) != nil {
		_ = s.server.Close() // Its only error is from the listener, which is closed.
	}
	s.running.Lock()
	defer s.running.Unlock()
}
