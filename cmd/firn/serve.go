package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/firn-sql/firn/cmd/firn/internal/shell"
	"github.com/firn-sql/firn/pkg/firn"
)

func serveCommand() *cobra.Command {
	var (
		options   firn.Options
		initFile  string
		logLevel  slog.Level
		logFormat string
		drain     time.Duration
	)
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve Snowflake's protocol until interrupted",
		Example: `  firn serve
  firn serve --lake --data ./firn-data
  firn serve --listen 127.0.0.1:0 --init setup.sql`,
		Args: noArguments("give a script with --init"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch out, level := cmd.ErrOrStderr(), (&slog.HandlerOptions{Level: logLevel}); logFormat {
			case "text":
				options.Log = slog.New(slog.NewTextHandler(out, level))
			case "json":
				options.Log = slog.New(slog.NewJSONHandler(out, level))
			default:
				return fmt.Errorf("--log-format: expected text or json, not %q", logFormat)
			}
			if initFile != "" {
				var err error
				if options.InitSQL, err = shell.ReadScript(initFile); err != nil {
					return fmt.Errorf("--init: %w", err)
				}
			}
			return serve(cmd, options, drain)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Listen, "listen", firn.DefaultListen, "the gateway's `host:port`; port 0 takes a free one")
	flags.StringVar(&options.DataDir, "data", "", "keep everything in this `directory`; without it nothing outlives the process")
	flags.StringVar(&initFile, "init", "", "run this SQL `file` before accepting clients")
	flags.Var((*byteSize)(&options.MemoryLimit), "memory-limit", "the engine's memory, such as 2GB or 512MiB (default 80% of the machine's)")
	flags.Var((*byteSize)(&options.SpillLimit), "spill-limit", "what the engine may spill to disk (default 90% of the free space)")
	flags.IntVar(&options.MaxSessions, "max-sessions", 0, "how many sessions may be open (default 10000)")
	flags.IntVar(&options.MaxQueries, "max-queries", 0, "how many statements may run at once (default 1000)")
	flags.DurationVar(&options.SessionTimeout, "session-timeout", 0, "end a session that has been idle for so long (default 4h)")
	flags.DurationVar(&options.StallTimeout, "stall-timeout", 0, "how long a catalog, STS or storage may send nothing (default 15s)")
	flags.DurationVar(&drain, "drain-timeout", 20*time.Second, "how long running statements get to finish after SIGTERM or SIGINT")
	flags.BoolVar(&options.Strict, "strict", false, "refuse what Firn otherwise accepts beyond Snowflake")
	flags.BoolVar(&options.NoAuth, "no-auth", false, "listen beyond loopback even with no user, or with the lake's default secret")
	flags.StringSliceVar(&options.AllowedHosts, "allowed-host", nil, "answer to this host `name` while logins are not checked; may be repeated")
	flags.StringVar(&options.TLSCertFile, "tls-cert", "", "serve the gateway over HTTPS with the certificate chain in this PEM `file`")
	flags.StringVar(&options.TLSKeyFile, "tls-key", "", "the PEM `file` of that certificate's private key")
	flags.StringVar(&options.SecretKeyFile, "secret-key-file", "", "seal stored secrets with the key in this `file` (default firn/secret.key in your configuration folder)")
	flags.StringVar(&options.SecretKey, "secret-key", "", "seal stored secrets with this `key`; best given as FIRN_SECRET_KEY")
	flags.BoolVar(&options.ForgetSecrets, "forget-secrets", false, "erase the stored secrets whose key is lost, and start")
	flags.StringVar(&options.AWSEndpoint, "aws-endpoint", "", "send every call meant for *.amazonaws.com to this `URL` (default AWS_ENDPOINT_URL, or the lake)")
	flags.BoolVar(&options.AWSInstanceCredentials, "aws-instance-credentials", false, "let Firn ask its instance or container for an AWS identity")
	flags.Var((*byteSize)(&options.CacheSize), "cache-size", "the disk cache of Iceberg files, such as 50GB (default 10GiB)")
	flags.StringSliceVar(&options.AllowedFolders, "allow-folder", nil, "let external volumes lie in this local `directory`; may be repeated")
	flags.BoolVar(&options.Lake, "lake", false, "also serve the embedded lake: S3, S3 Tables, Glue, STS and Iceberg REST")
	flags.StringVar(&options.LakeListen, "lake-listen", firn.DefaultLakeListen, "the lake's `host:port`")
	flags.StringVar(&options.LakeSecret, "lake-secret", "", "the `secret` access key of every key id in the lake (default \"test\")")
	flags.BoolVar(&options.LakeEnforceGrants, "lake-enforce-grants", false, "make roles assumed in the lake need Lake Formation grants")
	flags.DurationVar(&options.LakeCredentialLifetime, "lake-credential-lifetime", 0, "how long the lake's vended credentials last (default 1h)")
	flags.TextVar(&logLevel, "log-level", slog.LevelInfo, "the lowest `level` to log: debug, info, warn or error")
	flags.StringVar(&logFormat, "log-format", "text", "the `format` of log records: text or json")
	completeFlags(cmd, map[string]cobra.CompletionFunc{
		"data": directories, "allow-folder": directories,
		"log-level": oneOf("debug", "info", "warn", "error"), "log-format": oneOf("text", "json"),
	})
	return cmd
}

func serve(cmd *cobra.Command, options firn.Options, drain time.Duration) error {
	server, err := firn.Start(cmd.Context(), options)
	if err != nil {
		return advise(err)
	}
	if err = announce(cmd.OutOrStdout(), server, options); err == nil {
		<-cmd.Context().Done()
	}
	ctx, cancel := context.WithTimeout(context.Background(), drain)
	defer cancel()
	return errors.Join(err, server.Shutdown(ctx))
}

func announce(out io.Writer, server *firn.Server, options firn.Options) error {
	host, port, err := net.SplitHostPort(server.Addr())
	if err != nil {
		return err
	}
	text := fmt.Sprintf("Firn is listening on %s\n", server.URL())
	if options.Lake {
		text += fmt.Sprintf("The lake is listening on %s\n", server.LakeURL())
	}
	if options.DataDir == "" {
		text += "Nothing is kept after exit; --data DIR keeps it.\n"
	}
	scheme, _, _ := strings.Cut(server.URL(), ":")
	ssl, with, user, password := "off", "any user and password", "firn", "firn"
	if scheme == "https" {
		ssl = "on"
	}
	switch exposed := !isLoopback(options.Listen); {
	case exposed && !server.ChecksLogins():
		text += "Warning: logins are not checked, so anyone who can reach this port can run any statement.\n"
	case exposed && scheme != "https":
		text += "Warning: passwords and data cross the network in the clear; --tls-cert and --tls-key encrypt them.\n"
	}
	command := "firn sql --server " + server.URL()
	if server.ChecksLogins() {
		with, user, password = "a user's name and password", "USER", "PASSWORD"
		command += " --user USER --ask-password"
	}
	text += fmt.Sprintf(`
Connect with %[1]s:
  Browser %[5]s://%[4]s/
  Shell   %[9]s
  Go      %[2]s:%[3]s@%[4]s?account=firn&protocol=%[5]s
  Python  snowflake.connector.connect(host=%[6]q, port=%[7]s, protocol=%[5]q, account="firn", user=%[2]q, password=%[3]q)
  JDBC    jdbc:snowflake://%[4]s/?ssl=%[8]s&account=firn&user=%[2]s&password=%[3]s&disablePlatformDetection=true
For Go and Python, set SNOWFLAKE_DISABLE_PLATFORM_DETECTION=true, or the driver probes cloud metadata addresses.
`, with, user, password, server.Addr(), scheme, host, port, ssl, command)
	_, err = io.WriteString(out, text)
	return err
}

func isLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}
