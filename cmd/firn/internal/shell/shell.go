// Package shell is `firn sql`: a prompt for people, and a runner of scripts. It is internal to Firn.
package shell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// ErrReported says that a statement failed, and that the shell has already shown why.
var ErrReported = errors.New("a statement failed")

// Shell is a session, and where its results go.
type Shell struct {
	client   *client
	out, log screen
	format   Format
	// maxRows is how many rows a table shows, or 0 for all.
	maxRows int
	// timed adds a line with the count of rows and the elapsed time.
	timed bool
}

// Open logs in. Results go to out, and all else to log.
func Open(ctx context.Context, login Login, format Format, out, log io.Writer) (*Shell, error) {
	c, err := connect(ctx, login)
	if err != nil {
		return nil, visibleError{err}
	}
	return &Shell{client: c, out: newScreen(out), log: newScreen(log), format: format}, nil
}

// Close ends the session, which rolls back an open transaction.
func (s *Shell) Close(ctx context.Context) error { return s.client.close(ctx) }

// Run runs a script up to its first failure. name is its file's, if it has one.
func (s *Shell) Run(ctx context.Context, name, script string) error {
	if !utf8.ValidString(script) {
		return s.report(errors.New("the SQL is not valid UTF-8"), name, script, sqlerr.Pos{})
	}
	statements, err := parser.Split(script)
	if err != nil {
		e := sqlerr.From(err)
		return s.report(&failure{e.Code.String(), e.Code.State, e.Error(), e.Pos}, name, script, sqlerr.Pos{Line: 1})
	}
	for _, statement := range statements {
		if err := s.run(ctx, statement.Text); err != nil {
			return s.report(err, name, script, statement.Pos)
		}
	}
	return nil
}

func (s *Shell) run(ctx context.Context, sql string) error {
	started := time.Now()
	stop := s.showProgress(started)
	result, err := s.client.execute(ctx, sql, false)
	elapsed := time.Since(started)
	if err = errors.Join(err, stop()); err != nil {
		return err
	}
	limit := math.MaxInt
	if s.format == Table && s.maxRows > 0 {
		limit = s.maxRows
	}
	out := bufio.NewWriter(s.out)
	p := s.format.printer(out, s.out, result.RowType)
	if err := s.client.each(ctx, result, limit, p.row); err != nil {
		return errors.Join(err, out.Flush())
	}
	if err := errors.Join(p.end(), out.Flush()); err != nil || !s.timed {
		return err
	}
	return s.log.print(s.log.paint(faint, summary(result.Total, limit, elapsed)) + "\n\n")
}

func summary(rows, limit int, elapsed time.Duration) string {
	switch {
	case rows > limit:
		return fmt.Sprintf("%d rows in %.3f s. The first %d are shown; .rows 0 shows all.", rows, elapsed.Seconds(), limit)
	case rows == 1:
		return fmt.Sprintf("1 row in %.3f s", elapsed.Seconds())
	}
	return fmt.Sprintf("%d rows in %.3f s", rows, elapsed.Seconds())
}

// showProgress keeps a running clock on the terminal until stop is called.
func (s *Shell) showProgress(started time.Time) (stop func() error) {
	if !s.log.terminal() {
		return func() error { return nil }
	}
	const quiet, frame = 500 * time.Millisecond, 100 * time.Millisecond
	done, ended := make(chan struct{}), make(chan error)
	go func() {
		spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
		var err error
		for i, wait := 0, quiet; ; i, wait = i+1, frame {
			select {
			case <-done:
				ended <- errors.Join(err, s.log.print(clearLine))
				return
			case <-time.After(wait):
				text := fmt.Sprintf("%c Running for %.1f s. Ctrl-C cancels.", spinner[i%len(spinner)], time.Since(started).Seconds())
				err = s.log.print(clearLine + s.log.paint(faint, text))
			}
		}
	}()
	return func() error {
		close(done)
		return <-ended
	}
}

// report shows the failure of the statement that begins at start.
func (s *Shell) report(err error, name, script string, start sqlerr.Pos) error {
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	at, quote := start, ""
	var f *failure
	if errors.As(err, &f) && f.pos.Known() && script != "" {
		at = sqlerr.Pos{Line: start.Line + f.pos.Line - 1, Col: f.pos.Col}
		if f.pos.Line == 1 {
			at.Col += start.Col
		}
		quote = s.excerpt(script, at)
	}
	heading := "Error"
	if name != "" && at.Known() {
		heading = fmt.Sprintf("%s:%d: error", name, at.Line)
	}
	if f == nil {
		heading += ":"
	}
	text := s.log.paint(red, visible(heading)) + " " + visible(err.Error()) + "\n" + quote
	if s.timed {
		text += "\n"
	}
	return errors.Join(ErrReported, s.log.print(text))
}

// secretWord marks text that is neither quoted in an error nor saved in the history file.
var secretWord = regexp.MustCompile(`(?i)secret|password|passphrase|token\b|(private|master)_key|crypt`)

// excerpt returns a line of the script with a caret under a position.
func (s *Shell) excerpt(script string, at sqlerr.Pos) string {
	const reach = 50
	lines := strings.Split(script, "\n")
	// A value may be on the line after its option's name.
	if at.Line > len(lines) || secretWord.MatchString(strings.Join(lines[max(0, at.Line-2):at.Line], "\n")) {
		return ""
	}
	line := []rune(strings.ReplaceAll(strings.TrimSuffix(lines[at.Line-1], "\r"), "\t", " "))
	col := min(max(at.Col, 0), len(line))
	before, after := string(line[max(0, col-reach):col]), string(line[col:min(len(line), col+reach/2)])
	if col > reach {
		before = "…" + before
	}
	if col+reach/2 < len(line) {
		after += "…"
	}
	margin := fmt.Sprintf("%4d | ", at.Line)
	indent := strings.Repeat(" ", len(margin)+uniseg.StringWidth(visible(before)))
	return s.log.paint(faint, margin) + visible(before+after) + "\n" + indent + s.log.paint(red, "^") + "\n"
}
