// Package session runs statements for connected clients. It is internal to Firn.
//
// A Manager owns the sessions. Each statement runs against one copy of the
// account catalog and of its session's state, so statements of one session may
// run at once. Start reading at statement.go.
//
// Tables say what runs. Each entry is added from init, by the file that implements it:
//
//	handlers              by syntax node, with handle (statement.go)
//	objectKinds           by kind of object, with defineKind (kind.go)
//	listings              by what follows SHOW, with lists (show.go)
//	hostFunctions         the functions that read or change the server's state (host_functions.go)
//	tableFunctions        such table functions, and informationFunctions those of INFORMATION_SCHEMA (catalog.go)
//
// This package finds names, takes locks, runs the engine and commits. Work that needs
// none of those belongs in a package that it calls, such as draft, external, ddl or stage.
package session
