package endurance

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/pkg/firn"
)

// childVariable makes the test binary a server on the data directory that it names.
const childVariable = "FIRN_TEST_CHILD"

// endpointVariable sends that server's calls to AWS to another lake than its own.
const endpointVariable = "FIRN_TEST_ENDPOINT"

const secretKey = "a key that seals only what tests store"

func TestMain(m *testing.M) {
	err := errors.Join(os.Setenv("AWS_EC2_METADATA_DISABLED", "true"), os.Unsetenv("AWS_ENDPOINT_URL"))
	if dir := os.Getenv(childVariable); err == nil && dir != "" {
		err = serveAsChild(dir)
	} else if err == nil {
		m.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// serveAsChild prints its URLs, then takes each line of its input as a limit on the size
// of its files, and repeats it. It ends with its input, so that it cannot outlive the test.
func serveAsChild(dir string) error {
	// A write beyond the limit must fail, and not end the process.
	signal.Ignore(syscall.SIGXFSZ)
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	server, err := firn.Start(context.Background(), firn.Options{DataDir: dir, Lake: true, SecretKey: secretKey, AWSEndpoint: os.Getenv(endpointVariable), Log: log})
	if err != nil {
		return err
	}
	fmt.Println(server.URL(), server.LakeURL())
	var limit syscall.Rlimit
	for err = syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit); err == nil; fmt.Println(limit.Cur) {
		if _, err := fmt.Scanln(&limit.Cur); err != nil {
			break
		}
		limit.Cur = min(limit.Cur, limit.Max)
		err = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)
	}
	return errors.Join(err, server.Close())
}

// process is a server in a child process.
type process struct {
	t       *testing.T
	command *exec.Cmd
	in      io.Writer
	out     *bufio.Reader
	url     string
	lake    lake
}

// spawn starts a server without waiting for it.
func spawn(t *testing.T, dir string, env ...string) *process {
	self, err := os.Executable()
	require.NoError(t, err)
	p := &process{t: t, command: exec.Command(self)}
	p.command.Env = append(append(os.Environ(), env...), childVariable+"="+dir)
	p.command.Stderr = t.Output()
	p.in, err = p.command.StdinPipe()
	require.NoError(t, err)
	out, err := p.command.StdoutPipe()
	require.NoError(t, err)
	p.out = bufio.NewReader(out)
	require.NoError(t, p.command.Start())
	t.Cleanup(p.kill)
	return p
}

func startProcess(t *testing.T, dir string, env ...string) *process {
	p := spawn(t, dir, env...)
	_, err := fmt.Fscanln(p.out, &p.url, &p.lake)
	require.NoError(t, err, "the server did not start")
	return p
}

// kill is kill -9. It fails the test if the server had ended by itself.
func (p *process) kill() {
	if p.command.ProcessState == nil {
		require.NoError(p.t, p.command.Process.Kill())
		require.EqualError(p.t, p.command.Wait(), "signal: killed")
	}
}

const unlimited = 1 << 62

// limitFiles makes every write beyond a size fail, as writes do on a full disk.
func (p *process) limitFiles(size uint64) {
	_, err := fmt.Fprintln(p.in, size)
	require.NoError(p.t, err)
	_, err = fmt.Fscanln(p.out, &size)
	require.NoError(p.t, err)
}
