package ast

// Alter is ALTER kind [IF EXISTS] name action. Name is absent for the session
// and the account, and may be for a warehouse. The parser does not check that
// the action suits the kind.
type Alter struct {
	Loc
	Kind      ObjectKind
	IfExists  bool
	Name      Name
	Signature *Signature
	Action    Action
}

// Action is what an Alter does.
type Action interface {
	Node
	action()
}

// RenameTo is RENAME TO name.
type RenameTo struct {
	Loc
	Name Name
}

// SwapWith is SWAP WITH name.
type SwapWith struct {
	Loc
	Name Name
}

// SetOptions is SET options. SET SECURE is the option SECURE, and a sequence's
// options are read as in Create, with or without SET.
type SetOptions struct {
	Loc
	Options Options
}

// UnsetOptions is UNSET names.
type UnsetOptions struct {
	Loc
	Names []Ident
}

// AddColumns is ADD [COLUMN] [IF NOT EXISTS] columns, with their inline constraints.
type AddColumns struct {
	Loc
	IfNotExists bool
	Columns     []*ColumnDef
	Constraints []*Constraint
}

// DropColumns is DROP [COLUMN] [IF EXISTS] columns [CASCADE|RESTRICT].
type DropColumns struct {
	Loc
	IfExists          bool
	Columns           []Ident
	Cascade, Restrict bool
}

// RenameColumn is RENAME COLUMN from TO to.
type RenameColumn struct {
	Loc
	From, To Ident
}

// AlterColumns is ALTER|MODIFY [COLUMN] changes.
type AlterColumns struct {
	Loc
	Changes []*ColumnChange
}

// ColumnChangeKind is a kind of change to a column, spelled as in SQL.
type ColumnChangeKind string

// The kinds of change to a column.
const (
	SetType          ColumnChangeKind = "SET DATA TYPE"
	SetNotNull       ColumnChangeKind = "SET NOT NULL"
	DropNotNull      ColumnChangeKind = "DROP NOT NULL"
	SetDefault       ColumnChangeKind = "SET DEFAULT"
	DropDefault      ColumnChangeKind = "DROP DEFAULT"
	SetWriteDefault  ColumnChangeKind = "SET WRITE DEFAULT"
	DropWriteDefault ColumnChangeKind = "DROP WRITE DEFAULT"
	SetComment       ColumnChangeKind = "COMMENT"
	UnsetComment     ColumnChangeKind = "UNSET COMMENT"
)

// ColumnChange is one change of AlterColumns.
type ColumnChange struct {
	Loc
	Column  Ident
	Kind    ColumnChangeKind
	Type    *TypeName
	Default *Definition
	Comment string
}

// AddConstraint is ADD constraint.
type AddConstraint struct {
	Loc
	Constraint *Constraint
}

// DropConstraint is DROP CONSTRAINT name, or DROP PRIMARY KEY|UNIQUE|FOREIGN KEY [(columns)].
type DropConstraint struct {
	Loc
	Name              Ident
	Kind              ConstraintKind
	Columns           []Ident
	Cascade, Restrict bool
}

// RenameConstraint is RENAME CONSTRAINT from TO to.
type RenameConstraint struct {
	Loc
	From, To Ident
}

// ClusterBy is CLUSTER BY (keys), or with no keys, DROP CLUSTERING KEY.
type ClusterBy struct {
	Loc
	Keys []*Definition
}

// AlterPartition is ADD, DROP or REPLACE PARTITION BY, which has both expressions.
type AlterPartition struct {
	Loc
	Drop, Add Expr
}

// VersionTag is CREATE, ALTER, REPLACE or DROP VERSION_TAG.
type VersionTag struct {
	Loc
	Verb                             Verb
	OrReplace, IfNotExists, IfExists bool
	// Name keeps its case even without quotes, so its Text is what counts.
	Name Ident
	// AsOf is VERSION, TIMESTAMP or empty, and At the snapshot's id or the milliseconds since 1970.
	AsOf string
	At   int64
	// Retain counts Units, which are DAYS, HOURS or MINUTES. It is 0 if absent.
	Retain int64
	Unit   string
}

// The verbs of a VersionTag.
const (
	CreateTag  Verb = "CREATE VERSION_TAG"
	AlterTag   Verb = "ALTER VERSION_TAG"
	ReplaceTag Verb = "REPLACE VERSION_TAG"
	DropTag    Verb = "DROP VERSION_TAG"
)

// Verb is the leading words of a Command.
type Verb string

// The verbs, with what follows each.
const (
	Refresh               Verb = "REFRESH"                    // [Value: a metadata path]
	ConvertToManaged      Verb = "CONVERT TO MANAGED"         // Options
	AddStorageLocation    Verb = "ADD STORAGE_LOCATION"       // Value: an option list
	RemoveStorageLocation Verb = "REMOVE STORAGE_LOCATION"    // Value: its name
	UpdateStorageLocation Verb = "UPDATE STORAGE_LOCATION"    // Value: its name; Options
	UpgradeIceberg        Verb = "UPGRADE TO ICEBERG VERSION" // Value: the version
	ExpireSnapshots       Verb = "EXPIRE SNAPSHOTS"           // Options
	Optimize              Verb = "OPTIMIZE"
	RemovePositionDeletes Verb = "OPTIMIZE ( REMOVE_POSITION_DELETES )"
	SuspendDiscovery      Verb = "SUSPEND DISCOVERY"
	ResumeDiscovery       Verb = "RESUME DISCOVERY"
	LinkedCatalogAdd      Verb = "UPDATE LINKED_CATALOG ADD"    // Options: the list's name = the namespaces
	LinkedCatalogRemove   Verb = "UPDATE LINKED_CATALOG REMOVE" // Options: the list's name = the namespaces
	LinkedCatalogSet      Verb = "UPDATE LINKED_CATALOG SET"    // Options
	LinkedCatalogUnset    Verb = "UPDATE LINKED_CATALOG UNSET"  // Value: a word
	Suspend               Verb = "SUSPEND"
	Resume                Verb = "RESUME"
	ResumeIfSuspended     Verb = "RESUME IF SUSPENDED"
	AbortAllQueries       Verb = "ABORT ALL QUERIES"
	SuspendRecluster      Verb = "SUSPEND RECLUSTER"
	ResumeRecluster       Verb = "RESUME RECLUSTER"
	EnableManagedAccess   Verb = "ENABLE MANAGED ACCESS"
	DisableManagedAccess  Verb = "DISABLE MANAGED ACCESS"
)

// Command is an action that needs no more than a verb, a value and options.
type Command struct {
	Loc
	Verb    Verb
	Value   *Value
	Options Options
}

func (*Alter) statement() {}

func (*RenameTo) action()         {}
func (*SwapWith) action()         {}
func (*SetOptions) action()       {}
func (*UnsetOptions) action()     {}
func (*AddColumns) action()       {}
func (*DropColumns) action()      {}
func (*RenameColumn) action()     {}
func (*AlterColumns) action()     {}
func (*AddConstraint) action()    {}
func (*DropConstraint) action()   {}
func (*RenameConstraint) action() {}
func (*ClusterBy) action()        {}
func (*AlterPartition) action()   {}
func (*VersionTag) action()       {}
func (*Command) action()          {}

// TokenVerb is what ALTER USER does to a programmatic access token.
type TokenVerb string

// The verbs.
const (
	AddToken    TokenVerb = "ADD"
	RotateToken TokenVerb = "ROTATE"
	RemoveToken TokenVerb = "REMOVE"
)

// AlterToken is verb {PROGRAMMATIC ACCESS TOKEN | PAT} [IF [NOT] EXISTS] name [options].
// The Alter that holds it may have no name, which means the current user.
type AlterToken struct {
	Loc
	Verb TokenVerb
	// Conditional is IF NOT EXISTS after ADD, and IF EXISTS after the others.
	Conditional bool
	Name        Ident
	Options     Options
}

// Condition returns the words that make the verb conditional.
func (v TokenVerb) Condition() string {
	if v == AddToken {
		return "IF NOT EXISTS"
	}
	return "IF EXISTS"
}

func (*AlterToken) action() {}
