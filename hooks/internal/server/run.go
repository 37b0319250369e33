package server

import (
	"context"
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/davit-dev/davit/hooks/internal/server/settings"
	"github.com/davit-dev/davit/hooks/internal/version"
	"github.com/davit-dev/davit/sync/kinds"
)

const shutdownTimeout = 15 * time.Second

type options struct {
	listen, certFile, keyFile, tokenFile string
	drain                                time.Duration
	level                                slog.Level
	version                              bool
}

// Main is the command davit-hooks. It serves until ctx ends, and returns the exit code.
func Main(ctx context.Context, args []string, getenv func(string) string, stdout, stderr io.Writer) int {
	var o options
	flags := flag.NewFlagSet("davit-hooks", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.StringVar(&o.listen, "listen", ":8080", "the `address` to serve on")
	flags.StringVar(&o.certFile, "tls-cert-file", "", "serve HTTPS with this certificate `file`; it is read again when it changes")
	flags.StringVar(&o.keyFile, "tls-key-file", "", "the certificate's key `file`")
	flags.StringVar(&o.tokenFile, "token-file", "", "demand the bearer token in this `file` on the hooks; it is read again when it changes")
	// Only in a pod is there a Service that needs time to forget this replica.
	if getenv("KUBERNETES_SERVICE_HOST") != "" {
		o.drain = 5 * time.Second
	}
	flags.DurationVar(&o.drain, "drain", o.drain, "how long to go on serving after SIGTERM; 5s in a pod")
	flags.TextVar(&o.level, "log-level", slog.LevelInfo, "debug (logs each request), info, warn or error")
	flags.BoolVar(&o.version, "version", false, "print the version")
	loadSettings := settings.Register(flags, getenv)
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		return 2
	case flags.NArg() > 0:
		fmt.Fprintf(stderr, "davit-hooks takes only flags, not %q; see --help\n", flags.Arg(0))
		return 2
	case o.version:
		fmt.Fprintln(stdout, "davit-hooks", version.String())
		return 0
	}

	config := Config{Controllers: kinds.All(), Now: time.Now, Log: slog.New(slog.NewJSONHandler(stderr, &slog.HandlerOptions{Level: o.level}))}
	var err error
	if config.Settings, err = loadSettings(); err == nil {
		err = o.serve(ctx, config)
	}
	if err != nil {
		config.Log.Error("cannot serve", "error", err)
		return 1
	}
	return 0
}

func (o options) serve(ctx context.Context, config Config) error {
	if o.tokenFile != "" {
		config.Token = tokenFrom(o.tokenFile, config.Log)
		if _, err := config.Token(); err != nil {
			return err
		}
	}
	listener, err := o.open(ctx, config.Log)
	if err != nil {
		return err
	}
	handler := NewHandler(config)
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 5 * time.Second,
		// Metacontroller gives up on a hook after 10 s.
		ReadTimeout:  10 * time.Second,
		WriteTimeout: 20 * time.Second,
		// Longer than the 90 s of Go's clients, so that they close first and no request is cut.
		IdleTimeout:    120 * time.Second,
		MaxHeaderBytes: 16 << 10,
		ErrorLog:       slog.NewLogLogger(config.Log.Handler(), slog.LevelWarn),
	}
	config.Log.Info("listening", "address", listener.Addr().String(), "version", version.String(), "tls", o.certFile != "")
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	config.Log.Info("shutting down")
	handler.draining.Store(true)
	time.Sleep(o.drain)
	deadline, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	return server.Shutdown(deadline)
}

func (o options) open(ctx context.Context, log *slog.Logger) (net.Listener, error) {
	if (o.certFile == "") != (o.keyFile == "") {
		return nil, errors.New("set both --tls-cert-file and --tls-key-file, or neither")
	}
	certificate := certificateFrom(o.certFile, o.keyFile, log)
	if o.certFile != "" {
		if _, err := certificate(); err != nil {
			return nil, err
		}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.listen)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	if o.certFile == "" {
		return listener, nil
	}
	return tls.NewListener(listener, &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return certificate() },
	}), nil
}
