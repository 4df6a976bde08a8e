package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"unicode"

	"github.com/firn-sql/firn/sql/parser"
	"github.com/firn-sql/firn/sql/sqlerr"
)

const defaultMaxRows = 100

const help = `End a statement with ; to run it.

  .tables [DATABASE]       list the tables and views
  .describe TABLE          list a table's columns
  .format table|csv|json   how results are printed
  .rows N                  how many rows a table shows; 0 for all
  .read FILE               run a script
  .help                    this text
  .quit                    leave, as Ctrl-D does

  Tab         complete a keyword or a name     Ctrl-R      search the history
  Up, Down    move between lines, or recall    Ctrl-C      cancel a statement, or clear the input
  Alt-Enter   break the line                   Ctrl-L      clear the screen

`

// Interact prompts on a terminal until the user leaves or ctx ends.
// historyFile keeps what was typed, unless it is empty.
func (s *Shell) Interact(ctx context.Context, in *os.File, historyFile string) error {
	s.maxRows, s.timed = defaultMaxRows, true
	past, err := loadHistory(historyFile)
	if err != nil {
		return err
	}
	// From here on Ctrl-C belongs to the statement, and never ends the process.
	signal.Reset(os.Interrupt)
	_, restore := signal.NotifyContext(ctx, os.Interrupt)
	defer restore()

	names := &vocabulary{client: s.client}
	e := newEditor(ctx, in, s.log, past)
	e.finished = func(text string) bool { return isCommand(text) || parser.Finished(text) }
	e.complete = func(before string) (int, []string) { return names.complete(ctx, before, e.text) }
	for {
		text, err := e.read(s.prompt())
		if errors.Is(err, io.EOF) || ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		if err := past.add(text); err != nil {
			if err := s.log.print(visible(fmt.Sprintf("The history will not be saved: %v\n", err))); err != nil {
				return err
			}
		}
		if err := s.enter(ctx, text); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, ErrReported) {
			return err
		}
		names.forget()
	}
}

func (s *Shell) prompt() string {
	place := strings.Trim(s.client.database+"."+s.client.schema, ".")
	return strings.ReplaceAll(visible(place), "\n", " ") + "> "
}

func isCommand(text string) bool {
	text = strings.ToLower(strings.TrimSpace(text))
	return strings.HasPrefix(text, ".") || text == "help" || text == "quit" || text == "exit"
}

// enter acts on one input. It returns io.EOF if that asks to leave.
func (s *Shell) enter(ctx context.Context, text string) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	if !isCommand(text) {
		return s.Run(ctx, "", text)
	}
	text = strings.Trim(text, "; \t\n")
	name := text[:strings.IndexFunc(text+" ", unicode.IsSpace)]
	argument := strings.TrimSpace(text[len(name):])
	var err error
	switch strings.ToLower(strings.TrimPrefix(name, ".")) {
	case "quit", "exit":
		return io.EOF
	case "help":
		return s.log.print(help)
	case "tables":
		err = s.tables(ctx, argument)
	case "describe":
		err = s.describe(ctx, argument)
	case "format":
		err = s.format.Set(argument)
	case "rows":
		if rows, bad := strconv.ParseUint(argument, 10, 31); bad == nil {
			s.maxRows = int(rows)
		} else {
			err = errors.New(".rows takes a number of rows, or 0 for all")
		}
	case "read":
		var script string
		if script, err = ReadScript(argument); err == nil {
			return s.Run(ctx, argument, script)
		}
	default:
		err = fmt.Errorf("there is no command %s; .help lists them", name)
	}
	if err != nil {
		return s.report(err, "", "", sqlerr.Pos{})
	}
	return nil
}

// tables and describe keep the few columns that fit a screen, of the many that SHOW and DESCRIBE give.
func (s *Shell) tables(ctx context.Context, database string) error {
	if database != "" {
		if _, err := parser.ParseName(database); err != nil {
			return errors.New(".tables takes the name of a database, or nothing for the current one")
		}
	}
	return s.run(ctx, "SHOW OBJECTS IN DATABASE "+database+`
		->> SELECT "schema_name" AS "schema", "name",
			CASE WHEN "is_iceberg" = 'Y' THEN 'ICEBERG TABLE' WHEN "is_dynamic" = 'Y' THEN 'DYNAMIC TABLE' ELSE "kind" END AS "kind", "rows"
		FROM $1 WHERE "schema_name" <> 'INFORMATION_SCHEMA' ORDER BY 1, 2`)
}

func (s *Shell) describe(ctx context.Context, table string) error {
	if _, err := parser.ParseName(table); err != nil {
		return errors.New(".describe takes the name of a table or a view")
	}
	return s.run(ctx, "DESCRIBE TABLE "+table+`
		->> SELECT "name", "type", "null?", "default", "comment" FROM $1`)
}
