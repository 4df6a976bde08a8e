package account

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/parser"
)

// definitions returns the SQL text that an object stores. Any of it may hold a secret.
func (o *Object) definitions() (texts []*string) {
	var table Table
	switch spec := o.Spec.(type) {
	case *Routine:
		texts = append(texts, &spec.Body)
		for i := range spec.Params {
			texts = append(texts, &spec.Params[i].Default)
		}
	case *View:
		texts = append(texts, &spec.Query, &spec.Text)
	case *Table:
		table = *spec
	case *IcebergTable:
		// Its defaults are values, which Iceberg's metadata holds.
		table = Table{Constraints: spec.Constraints, ClusterBy: spec.ClusterBy}
		if spec.Pending != nil {
			texts = spec.Pending.definitions()
		}
	case *Intent:
		return spec.Amendment.definitions()
	}
	for i := range table.Columns {
		texts = append(texts, &table.Columns[i].Default)
	}
	for i := range table.Constraints {
		texts = append(texts, &table.Constraints[i].Check)
	}
	for i := range table.ClusterBy {
		texts = append(texts, &table.ClusterBy[i])
	}
	if table.Dynamic != nil {
		texts = append(texts, &table.Dynamic.Query, &table.Dynamic.Text)
	}
	return texts
}

func (a Amendment) definitions() []*string {
	return (&Object{Spec: &Table{Constraints: a.Constraints, ClusterBy: a.ClusterBy}}).definitions()
}

// maskedDefinitions returns each of definitions with its secrets masked, or nil if none has any.
func (o *Object) maskedDefinitions() []string {
	texts := o.definitions()
	masked := make([]string, len(texts))
	for i, text := range texts {
		masked[i] = parser.MaskSecrets(*text, o.SecretParams)
	}
	if _, ok := o.Spec.(*Routine); ok {
		_, defaults := o.routineSecrets()
		for i, found := range defaults {
			if len(found) > 0 {
				masked[1+i] = parser.Mask
			}
		}
	}
	if slices.EqualFunc(texts, masked, func(text *string, shown string) bool { return *text == shown }) {
		return nil
	}
	return masked
}

// Masked returns the object as it may be shown: itself, or a copy without the secrets in its SQL text.
func (o *Object) Masked() *Object {
	masked := o.maskedDefinitions()
	if masked == nil {
		return o
	}
	shown, err := o.deepCopy()
	if err != nil {
		panic(err) // every object can be stored
	}
	for i, text := range shown.definitions() {
		*text = masked[i]
	}
	return shown
}

// RoutineSecrets returns those of a routine's body and defaults. Its Names have every parameter that takes one.
func (o *Object) RoutineSecrets() parser.Secrets {
	found, defaults := o.routineSecrets()
	found.Literals = append(found.Literals, slices.Concat(defaults...)...)
	return found
}

func (o *Object) routineSecrets() (body parser.Secrets, defaults [][]parser.SecretLiteral) {
	routine := o.Spec.(*Routine)
	if body = parser.FindSecrets(routine.Body, o.SecretParams); body.Names == nil {
		body.Names = map[string]bool{}
	}
	for _, param := range routine.Params {
		text := param.Default
		if body.Names[param.Name] || parser.IsSecretName(param.Name) {
			body.Names[param.Name], text = true, "secret := "+text
		}
		defaults = append(defaults, parser.FindSecrets(text, o.SecretParams).Literals)
	}
	return body, defaults
}

// SecretParams returns those of each routine, in any schema, whose name is in some text.
func (c *Catalog) SecretParams(text string) (found parser.SecretParams) {
	routines := append(c.All(FunctionKind), c.All(ProcedureKind)...)
	if len(routines) == 0 {
		return nil
	}
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ToUpper(text), isSeparator) {
		words[word] = true
	}
	for _, routine := range routines {
		if name := strings.ToUpper(routine.Name); !words[name] && !strings.ContainsFunc(name, isSeparator) {
			continue
		}
		names := routine.RoutineSecrets().Names
		for i, param := range routine.Spec.(*Routine).Params {
			if names[param.Name] {
				if found == nil {
					found = parser.SecretParams{}
				}
				found[routine.Name] = append(found[routine.Name], param.Name, strconv.Itoa(i+1))
			}
		}
	}
	return found
}

func isSeparator(r rune) bool { return r != '_' && (r < 'A' || r > 'Z') && (r < '0' || r > '9') }

// noteSecretParams adds to an object's SecretParams. It takes none away, so dropping a routine unmasks nothing.
func (tx *Tx) noteSecretParams(object *Object) {
	var text strings.Builder
	for _, definition := range object.definitions() {
		if *definition != "" {
			text.WriteString(*definition + " ")
		}
	}
	if text.Len() == 0 {
		return
	}
	if found := tx.SecretParams(text.String()); found != nil {
		maps.Copy(found, object.SecretParams)
		object.SecretParams = found
	}
}
