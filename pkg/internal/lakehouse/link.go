package lakehouse

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/firn-sql/firn/connectors/catalog"
	"github.com/firn-sql/firn/connectors/turn"
	"github.com/firn-sql/firn/pkg/internal/account"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// LinkStatus is the outcome of a linked database's last discovery.
type LinkStatus struct {
	Started time.Time
	// Failure is why the catalog could not be listed.
	Failure error
	// Details are the schemas and tables that could not be brought in step.
	Details []LinkFailure
}

// LinkFailure is a failure that concerns one schema or table.
type LinkFailure struct {
	Name, Domain, Operation string
	Err                     error
}

type liveLink struct {
	syncing turn.Turn

	mu     sync.Mutex
	status LinkStatus
}

func (h *House) link(id account.ID) *liveLink {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.links[id] == nil {
		h.links[id] = &liveLink{syncing: turn.New()}
	}
	return h.links[id]
}

// LinkStatus returns the outcome of a catalog link's last discovery.
func (h *House) LinkStatus(id account.ID) LinkStatus {
	live := h.link(id)
	live.mu.Lock()
	defer live.mu.Unlock()
	return live.status
}

// discovery is one pass over a linked catalog.
type discovery struct {
	*House
	*account.CatalogLink
	database *account.Object
	client   catalog.Catalog

	mu       sync.Mutex
	failures []LinkFailure
}

// discover lists a link's namespaces by schema name. It returns nil if the link is gone.
func (h *House) discover(ctx context.Context, id account.ID) (d *discovery, namespaces map[string]catalog.Namespace, err error) {
	objects := h.account.Catalog()
	link := objects.Live(id)
	if link == nil {
		return nil, nil, nil
	}
	d = &discovery{House: h, CatalogLink: link.Spec.(*account.CatalogLink), database: objects.Get(link.Parent)}
	integration := objects.Live(d.Integration)
	if integration == nil {
		return d, nil, sqlerr.CatalogAccess.New("The catalog integration of database %s has been dropped.", account.Spell(d.database.Name))
	}
	if d.client, err = h.Catalog(integration); err != nil {
		return d, nil, err
	}
	levels := 0
	if d.Delimiter == "" {
		levels = 1
	}
	found, err := Namespaces(ctx, d.client, nil, levels, d.visits)
	namespaces = map[string]catalog.Namespace{}
	for _, n := range found {
		if name := strings.Join(n, d.Delimiter); name != account.InformationSchema && d.allows(n) {
			namespaces[name] = n
		}
	}
	return d, namespaces, err
}

// visits reports whether a namespace, or one below it, may become a schema.
func (d *discovery) visits(n catalog.Namespace) bool {
	return !d.covers(d.Blocked, n) && (d.Delimiter == "" || !strings.Contains(n[len(n)-1], d.Delimiter))
}

// Admits reports whether a link's lists let a namespace become a schema.
func Admits(link *account.Object, n catalog.Namespace) bool {
	d := &discovery{CatalogLink: link.Spec.(*account.CatalogLink)}
	return d.visits(n) && d.allows(n)
}

func (d *discovery) allows(n catalog.Namespace) bool {
	return len(d.Allowed) == 0 || d.covers(d.Allowed, n)
}

// covers reports whether a list names a namespace or one of its ancestors.
func (d *discovery) covers(list []string, n catalog.Namespace) bool {
	for depth := range n {
		if slices.ContainsFunc(list, func(entry string) bool {
			return d.same(entry, n[:depth+1].String()) || d.same(entry, strings.Join(n[:depth+1], d.Delimiter))
		}) {
			return true
		}
	}
	return false
}

func (d *discovery) same(a, b string) bool {
	return a == b || !d.CaseSensitive && strings.EqualFold(a, b)
}

func (d *discovery) fail(domain, operation string, err error, path ...string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.failures = append(d.failures, LinkFailure{strings.Join(path, "."), domain, operation, err})
}

// Sync brings a linked database's schemas and tables in step with its catalog.
func (h *House) Sync(ctx context.Context, id account.ID) error {
	live := h.link(id)
	if err := live.syncing.Take(ctx); err != nil {
		return err
	}
	defer live.syncing.End()
	status := LinkStatus{Started: time.Now()}
	d, namespaces, err := h.discover(ctx, id)
	if d == nil {
		return nil
	}
	if err == nil {
		err = d.keepOnly(ctx, d.database.ID, account.SchemaKind, status.Started, append(slices.Collect(maps.Keys(namespaces)), account.InformationSchema))
	}
	for _, name := range slices.Sorted(maps.Keys(namespaces)) {
		if err != nil || ctx.Err() != nil {
			break
		}
		if err := d.syncSchema(ctx, name, namespaces[name], ""); err != nil {
			d.fail("SCHEMA", "DISCOVERY", err, name)
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	slices.SortFunc(d.failures, func(a, b LinkFailure) int { return strings.Compare(a.Name, b.Name) })
	live.mu.Lock()
	defer live.mu.Unlock()
	status.Failure, status.Details = err, d.failures
	live.status = status
	return err
}

// Discover registers a table that a statement names before Sync has found it.
func (h *House) Discover(ctx context.Context, id account.ID, schema, table string) error {
	d, namespaces, err := h.discover(ctx, id)
	if err != nil || d == nil {
		return err
	}
	for name, namespace := range namespaces {
		if d.same(name, schema) {
			if err := d.syncSchema(ctx, name, namespace, table); err != nil {
				return err
			}
		}
	}
	if len(d.failures) > 0 {
		return d.failures[0].Err
	}
	return nil
}

// keepOnly removes the children that a listing begun at some time did not have. One added since then stays.
func (d *discovery) keepOnly(ctx context.Context, parent account.ID, kind *account.Kind, listed time.Time, names []string) error {
	slices.Sort(names)
	return d.account.Update(ctx, func(tx *account.Tx) error {
		for _, child := range tx.List(parent, kind, 0) {
			if _, kept := slices.BinarySearch(names, child.Name); !kept && child.Created.Before(listed) && !tx.Claimed(child) {
				tx.Purge(child)
			}
		}
		return nil
	})
}

// syncSchema brings one schema in step or, if only is set, adds that one table to it.
func (d *discovery) syncSchema(ctx context.Context, name string, namespace catalog.Namespace, only string) error {
	listed := time.Now()
	tables, err := d.client.Tables(ctx, namespace)
	if err != nil {
		return err
	}
	var schema *account.Object
	err = d.account.Update(ctx, func(tx *account.Tx) error {
		if schema = tx.Find(d.database.ID, account.SchemaKind, name, 0); schema != nil {
			return nil
		}
		schema = &account.Object{Parent: d.database.ID, Kind: account.SchemaKind, Name: name, Owner: d.database.Owner}
		if tx.Claimed(schema) {
			return nil
		}
		return tx.Create(schema)
	})
	if err != nil || schema.ID == 0 {
		return err
	} else if err := d.keepOnly(ctx, schema.ID, account.IcebergTableKind, listed, tables); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(parallelRefreshes)
	for _, table := range tables {
		if (only == "" || d.same(table, only)) && d.account.Catalog().Find(schema.ID, account.IcebergTableKind, table, 0) == nil {
			group.Go(func() error {
				if err := sqlerr.Contain(func() error { return d.addTable(ctx, schema, namespace, table) }); err != nil {
					d.fail("TABLE", "CREATE", err, name, table)
				}
				return context.Cause(ctx)
			})
		}
	}
	return group.Wait()
}

func (d *discovery) addTable(ctx context.Context, schema *account.Object, namespace catalog.Namespace, name string) error {
	table := &account.Object{
		Parent: schema.ID, Kind: account.IcebergTableKind, Name: name, Owner: schema.Owner,
		Spec: &account.IcebergTable{Integration: d.Integration, Volume: d.Volume, Namespace: namespace, Name: name, AutoRefresh: true, Linked: true},
	}
	loaded, err := d.Load(ctx, d.account.Catalog(), table, "")
	if err != nil {
		return err
	}
	return d.account.Update(ctx, func(tx *account.Tx) error {
		if tx.Rival(table) != nil || tx.Claimed(table) {
			return nil
		}
		d.Pin(tx, table, loaded, "")
		return tx.Create(table)
	})
}

// HoldLink keeps discovery away from a linked database while a statement changes both it and its catalog.
func (h *House) HoldLink(ctx context.Context, id account.ID) (release func(), err error) {
	lock := h.link(id).syncing
	return lock.End, lock.Take(ctx)
}
