package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/firn-sql/firn/cmd/firn/internal/shell"
	"github.com/firn-sql/firn/pkg/firn"
)

type sqlFlags struct {
	login       shell.Login
	askPassword bool
	caFile      string
	// own configures the server that the shell starts when it is given none.
	own                  firn.Options
	query, file, history string
	format               shell.Format
}

func sqlCommand() *cobra.Command {
	f := sqlFlags{format: shell.Table}
	cmd := &cobra.Command{
		Use:   "sql",
		Short: "Run SQL at a prompt, or from a script",
		Long: `Run SQL at a prompt, or from -q, -f or standard input. A script stops at its first error.

Without --server, the shell runs a server of its own, which ends with it.`,
		Example: `  firn sql
  firn sql --data ./firn-data
  firn sql --server ` + firn.DefaultListen + ` -q 'SHOW TABLES'
  firn sql -f report.sql --format csv > report.csv`,
		Args: cobra.MatchAll(noArguments("give SQL with -q, or a script with -f"), oneServer),
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.query, "query", "q", "", "run this `SQL`, and exit")
	flags.StringVarP(&f.file, "file", "f", "", "run this `script`, and exit")
	flags.Var(&f.format, "format", "print results as a table, csv or json")
	flags.StringVarP(&f.login.URL, "server", "s", "", "connect to the Firn at this `address`, as host:port or a URL")
	flags.StringVar(&f.caFile, "ca-file", "", "trust the certificates in this PEM `file` for an https server")
	flags.StringVarP(&f.login.User, "user", "u", "firn", "log in with this `name`; FIRN_PASSWORD holds the password")
	flags.BoolVarP(&f.askPassword, "ask-password", "P", false, "ask for the password on the terminal")
	flags.StringVarP(&f.login.Database, "database", "d", "", "start in the database of this `name`")
	flags.StringVar(&f.login.Schema, "schema", "", "start in the schema of this `name`")
	flags.StringVar(&f.login.Warehouse, "warehouse", "", "use the warehouse of this `name`")
	flags.StringVar(&f.login.Role, "role", "", "use the role of this `name`")
	flags.StringVar(&f.own.DataDir, "data", "", "without --server, keep everything in this `directory`")
	flags.StringSliceVar(&f.own.AllowedFolders, "allow-folder", nil, "without --server, let external volumes lie in this `directory`")
	flags.BoolVar(&f.own.Strict, "strict", false, "without --server, refuse what Firn otherwise accepts beyond Snowflake")
	flags.BoolVar(&f.own.Lake, "lake", false, "without --server, also serve the embedded lake")
	flags.StringVar(&f.own.LakeListen, "lake-listen", firn.DefaultLakeListen, "with --lake, the lake's `host:port`")
	flags.StringVar(&f.own.SecretKeyFile, "secret-key-file", "", "with --data, the `file` of the key that seals stored secrets")
	flags.StringVar(&f.history, "history", "", "keep what is typed in this `file`, or nowhere if it is empty (default ~/.firn_history)")
	cmd.MarkFlagsMutuallyExclusive("query", "file")
	completeFlags(cmd, map[string]cobra.CompletionFunc{"format": oneOf(shell.Formats...), "data": directories, "allow-folder": directories})
	return cmd
}

// oneServer refuses flags for the shell's own server beside --server. It runs
// before the variables are read, and makes those flags win over FIRN_SERVER.
func oneServer(cmd *cobra.Command, _ []string) error {
	for _, name := range []string{"data", "allow-folder", "strict", "lake", "lake-listen", "secret-key-file"} {
		if !cmd.Flags().Changed(name) {
			continue
		}
		if cmd.Flags().Changed("server") {
			return misused(cmd, fmt.Errorf("--%s is for the shell's own server; give it to 'firn serve', or leave out --server", name))
		}
		return cmd.Flags().Set("server", "")
	}
	return nil
}

func (f *sqlFlags) run(cmd *cobra.Command) (err error) {
	ctx := cmd.Context()
	interactive := !cmd.Flags().Changed("query") && f.file == "" && shell.IsTerminal(cmd.InOrStdin()) && shell.IsTerminal(cmd.ErrOrStderr())
	script := f.query
	if !interactive && !cmd.Flags().Changed("query") {
		if script, err = f.readScript(cmd); err != nil {
			return err
		}
	}
	if f.login.Password, err = f.password(cmd); err != nil {
		return err
	}
	greeting := "Connected to " + f.login.URL + "."
	if f.login.URL == "" {
		var server *firn.Server
		f.own.SecretKey = os.Getenv("FIRN_SECRET_KEY")
		if server, err = firn.Start(ctx, f.own); err != nil {
			return advise(err)
		}
		defer func() { err = errors.Join(err, server.Close()) }()
		f.login.URL, greeting = server.URL(), "Nothing is kept after exit; --data DIR keeps it."
		if f.own.DataDir != "" {
			greeting = "Everything is kept in " + f.own.DataDir + "."
		}
		greeting = "This shell has a server of its own, with a console at " + server.URL() + "/\n" + greeting
	} else if f.login.URL, err = serverURL(f.login.URL); err != nil {
		return err
	}
	if f.login.HTTP, err = trusting(f.caFile); err != nil {
		return fmt.Errorf("--ca-file: %w", err)
	}
	sh, err := shell.Open(ctx, f.login, f.format, cmd.OutOrStdout(), cmd.ErrOrStderr())
	if errors.Is(err, syscall.ECONNREFUSED) {
		return fmt.Errorf("%w\nStart one with 'firn serve', or leave out --server to run without one", err)
	} else if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, sh.Close(context.WithoutCancel(ctx))) }()
	if !interactive {
		return sh.Run(ctx, f.file, script)
	}
	cmd.PrintErrf("Firn %s\n%s\nEnd a statement with ; to run it. Type .help for more.\n\n", version(), greeting)
	if home, err := os.UserHomeDir(); err == nil && !cmd.Flags().Changed("history") {
		f.history = filepath.Join(home, ".firn_history")
	}
	return sh.Interact(ctx, os.Stdin, f.history)
}

func (f *sqlFlags) readScript(cmd *cobra.Command) (string, error) {
	if f.file != "" && f.file != "-" {
		return shell.ReadScript(f.file)
	}
	f.file = "stdin"
	return shell.DecodeScript(f.file, shell.Interruptible(cmd.Context(), cmd.InOrStdin()))
}

// password has no flag, as a command line is visible to the machine's other users.
func (f *sqlFlags) password(cmd *cobra.Command) (string, error) {
	if !f.askPassword {
		return os.Getenv("FIRN_PASSWORD"), nil
	}
	if !shell.IsTerminal(os.Stdin) {
		return "", errors.New("--ask-password needs a terminal; in a script, set FIRN_PASSWORD")
	}
	cmd.PrintErrf("Password of %s: ", f.login.User)
	defer cmd.PrintErrln()
	return shell.ReadPassword(cmd.Context(), os.Stdin)
}

func trusting(caFile string) (*http.Client, error) {
	if caFile == "" {
		return http.DefaultClient, nil
	}
	certificates, err := os.ReadFile(caFile)
	roots := x509.NewCertPool()
	if err != nil || !roots.AppendCertsFromPEM(certificates) {
		return nil, cmp.Or(err, fmt.Errorf("%s holds no PEM certificate", caFile))
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	return &http.Client{Transport: transport}, nil
}

func serverURL(address string) (string, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", errors.New("--server takes host:port or an http or https URL, with no user or parameters, such as " + firn.DefaultListen)
	}
	return address, nil
}
