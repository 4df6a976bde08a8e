// Firn is a Snowflake-compatible SQL gateway for Iceberg.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/firn-sql/firn/cmd/firn/internal/shell"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// Once shutdown has begun, a second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		if !errors.Is(err, shell.ErrReported) {
			fmt.Fprintln(os.Stderr, "firn:", err)
		}
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "firn",
		Short: "A Snowflake-compatible SQL gateway for Iceberg",
		Long:  "A Snowflake-compatible SQL gateway for Iceberg.\n\nEach flag also reads FIRN_<NAME>: FIRN_MEMORY_LIMIT sets --memory-limit.",
		Example: `  firn sql            # a SQL prompt, with no set-up
  firn demo --serve   # sample Iceberg tables to explore in the browser
  firn serve --lake   # the gateway and a local lake, for your own clients`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			return readEnvironment(cmd.Flags())
		},
	}
	root.AddCommand(serveCommand(), sqlCommand(), demoCommand(), versionCommand())
	root.SetFlagErrorFunc(misused)
	return root
}

// readEnvironment sets each flag that the command line left alone from its variable.
func readEnvironment(flags *pflag.FlagSet) error {
	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "FIRN_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if text := os.Getenv(name); text != "" && !flag.Changed {
			if err := flags.Set(flag.Name, text); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", name, err))
			}
		}
	})
	return errors.Join(errs...)
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "firn %s (%s, %s/%s)\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}

// version is what Go recorded from the repository's tag or commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
