package main

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"time"
)

var (
	//go:embed serve_fakesnow.py
	fakesnowScript string
	//go:embed clients.py
	clientsScript string
)

// server is a child process that speaks Snowflake's protocol, with a session in it.
type server struct {
	database
	addr  string
	pid   int
	began time.Time
	stop  func() error
}

func freeAddr() *net.TCPAddr {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	check(listener.Close())
	return listener.Addr().(*net.TCPAddr)
}

func (b *bench) firn(flags ...string) *server {
	addr := freeAddr().String()
	return b.launch(addr, exec.Command(*firnPath, append([]string{"serve", "--listen", addr, "--memory-limit", *memoryLimit}, flags...)...))
}

func (b *bench) fakesnow() *server {
	addr := freeAddr()
	cmd := exec.Command(*pythonPath, "-c", fakesnowScript, strconv.Itoa(addr.Port), b.tempDir())
	// Anything that it would download meets a proxy that refuses.
	proxy := b.serve(func(w http.ResponseWriter, r *http.Request) {
		log.Printf("refused fakesnow's request for %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	})
	cmd.Env = os.Environ()
	for _, name := range []string{"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"} {
		cmd.Env = append(cmd.Env, name+"=http://"+proxy)
	}
	return b.launch(addr.String(), cmd)
}

// serve runs a handler in this process, and returns its address.
func (b *bench) serve(handler http.HandlerFunc) string {
	s := httptest.NewServer(handler)
	b.onEnd(func() error {
		s.Close()
		return nil
	})
	return s.Listener.Addr().String()
}

// spawn starts a process. It returns a context that ends with the process, and what ends it.
func (b *bench) spawn(cmd *exec.Cmd) (alive context.Context, stop func() error) {
	// Servers log as they would for a user, but the log is shown only if they fail.
	output := must(os.Create(filepath.Join(b.tempDir(), "log")))
	cmd.Stderr = output
	check(errors.Join(cmd.Start(), output.Close()))
	alive, end := context.WithCancelCause(context.Background())
	children.Store(cmd.Process.Pid, nil)
	go func() {
		err := cmd.Wait()
		children.Delete(cmd.Process.Pid)
		if text, readErr := os.ReadFile(output.Name()); cmd.ProcessState.ExitCode() > 0 && readErr == nil {
			log.Printf("%s failed. Its log ends:\n%s", cmd.Path, text[max(0, len(text)-2000):])
		}
		end(err)
	}()
	stop = func() error {
		if err := cmd.Process.Signal(syscall.SIGTERM); err != nil && !errors.Is(err, os.ErrProcessDone) {
			return err
		}
		<-alive.Done()
		return nil
	}
	b.onEnd(stop)
	return alive, stop
}

func (b *bench) launch(addr string, cmd *exec.Cmd) *server {
	s := &server{addr: addr, began: time.Now()}
	alive, stop := b.spawn(cmd)
	for {
		conn, err := net.Dial("tcp", addr)
		if err == nil {
			check(conn.Close())
			break
		}
		require(alive.Err() == nil, "%s ended: %w", cmd.Path, context.Cause(alive))
		require(time.Since(s.began) < time.Minute && b.ctx.Err() == nil, "%s is not listening: %w", cmd.Path, err)
		time.Sleep(time.Millisecond)
	}
	s.database, s.pid = b.connect(addr), cmd.Process.Pid
	s.stop = func() error {
		if err := s.Close(); err != nil {
			return err
		}
		return stop()
	}
	return s
}

var peakLine = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMemory returns the most memory that a process has held, as Linux tells it.
func peakMemory(pid int) int64 {
	match := peakLine.FindSubmatch(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))))
	require(match != nil, "the process's peak memory is not known")
	return must(strconv.ParseInt(string(match[1]), 10, 64)) << 10
}

// python is a process that runs the functions of clients.py.
type python struct {
	requests io.Writer
	replies  *bufio.Reader
}

func (b *bench) python() python {
	cmd := exec.Command(*pythonPath, "-c", clientsScript)
	p := python{must(cmd.StdinPipe()), bufio.NewReader(must(cmd.StdoutPipe()))}
	b.spawn(cmd)
	return p
}

// call returns the time that a function measured, and its summary of what it read.
func (p python) call(function string, args ...string) (time.Duration, answer) {
	check(json.NewEncoder(p.requests).Encode(append([]string{function}, args...)))
	var reply struct {
		Nanos   time.Duration
		Summary []any
	}
	check(json.Unmarshal(must(p.replies.ReadBytes('\n')), &reply))
	return reply.Nanos, answer{reply.Summary}
}

// side checks a function's answer, and returns the side that calls it.
func (p python) side(want answer, function string, args ...string) side {
	call := func() time.Duration {
		took, got := p.call(function, args...)
		agree(function, want, got)
		return took
	}
	call()
	return call
}
