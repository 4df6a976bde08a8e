package iceberg

import (
	"context"
	"fmt"
	"slices"

	"github.com/firn-sql/firn/connectors/storage"
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// part is one row group to be read, which becomes one local file.
type part struct {
	task
	footer *footer
	// columns are the footer's, with the ids that the name mapping adds.
	columns []*node
	group   *rowGroup
	deleted deletedRows
}

// opening is the state of one call of Open.
type opening struct {
	*Selection
	lease       *storage.Lease
	projections []*projection
	// fetches fill in the paths of the groups made so far.
	fetches []func(context.Context) error
	// partitions numbers the partitions that equality deletes are confined to.
	partitions map[string]int64
}

// Open fetches what is needed to read some of the metadata's Columns, and
// describes the local files. They stay in place until the lease, which must be empty, is released.
func (s *Selection) Open(ctx context.Context, lease *storage.Lease, ordinals []int) (*plan.Files, error) {
	o := &opening{Selection: s, lease: lease, partitions: map[string]int64{}}
	fields, all := make([]*field, len(ordinals)), slices.Concat(s.metadata.columns, lineageFields)
	for i, ordinal := range ordinals {
		fields[i] = all[ordinal]
	}
	parts, err := s.parts(ctx, s.tasks, s.filter)
	if err != nil {
		return nil, err
	}
	files := &plan.Files{}
	for _, alike := range groupBy(parts, likeness) {
		p := o.project(alike)
		group, err := o.group(p, fields)
		if err != nil {
			return nil, err
		}
		if group.KeyDeletes, err = o.keyDeletes(ctx, p); err != nil {
			return nil, err
		}
		files.Groups = append(files.Groups, group)
	}
	if err := lease.Admit(o.bytes()); err != nil {
		return nil, err
	}
	fetch := func() error {
		return inParallel(ctx, len(o.fetches), func(ctx context.Context, i int) error { return o.fetches[i](ctx) })
	}
	if err = fetch(); sqlerr.CacheFull.Is(err) {
		// The lease's files may be swollen with the columns of earlier queries.
		lease.Spoil()
		lease.Release()
		err = fetch()
	}
	return files, err
}

// bytes returns the size of the column chunks that are wanted.
func (o *opening) bytes() (n int64) {
	for _, p := range o.projections {
		for _, part := range p.parts {
			for leaf, c := range part.group.chunks {
				if p.wanted[leaf] {
					n += c.Length
				}
			}
		}
	}
	return n
}

// parts reads the footers and position deletes of tasks, and returns the row groups that f keeps.
func (s *Selection) parts(ctx context.Context, tasks []task, f *filter) ([]part, error) {
	parts := make([][]part, len(tasks))
	err := inParallel(ctx, len(tasks), func(ctx context.Context, i int) error {
		t := tasks[i]
		footer, err := s.footer(ctx, t.dataFile)
		if err != nil {
			return err
		}
		deleted := make(deletedRows, len(t.positions))
		for j, deletes := range t.positions {
			if deleted[j], err = s.positions(ctx, deletes, t.path); err != nil {
				return err
			}
		}
		columns := footer.columns
		if len(s.metadata.mapping) > 0 {
			columns = identify(columns, s.metadata.mapping)
		}
		for _, group := range footer.groups {
			if group.rows > 0 && f.keepsRowGroup(t.dataFile, columns, group) {
				parts[i] = append(parts[i], part{t, footer, columns, group, deleted.within(group)})
			}
		}
		return nil
	})
	return slices.Concat(parts...), err
}

// likeness is equal for parts that can be read as one group. Parts without deletes stay apart, and need no filter.
func likeness(p part) [3]any {
	return [3]any{p.footer.signature, len(p.deleted) > 0, len(p.equalities) > 0}
}

// groupBy splits items by key, keeping the order of first appearance.
func groupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	places := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := places[k]; !seen {
			places[k], groups = len(groups), append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], item)
	}
	return groups
}

func (o *opening) project(parts []part) *projection {
	p := &projection{metadata: o.metadata, parts: parts, wanted: make([]bool, parts[0].footer.leaves)}
	o.projections = append(o.projections, p)
	return p
}

// group describes parts with one layout, and queues their fetches. Those fetch
// whatever the projection wants by the time that they run.
func (o *opening) group(p *projection, fields []*field) (group *plan.FileGroup, err error) {
	group = &plan.FileGroup{Paths: make([]string, len(p.parts)), Masked: len(p.parts[0].deleted) > 0}
	if group.Values, err = p.columns(fields); err != nil {
		return nil, err
	}
	for i, part := range p.parts {
		group.Versions = append(group.Versions, part.sequence)
		group.FirstRowIDs = append(group.FirstRowIDs, int64(part.number)<<positionBits+part.group.firstRow)
		o.fetches = append(o.fetches, func(ctx context.Context) (err error) {
			group.Paths[i], err = o.fetch(ctx, o.lease, part, p.wanted)
			return err
		})
	}
	return group, nil
}

func (p *projection) columns(fields []*field) (values []plan.FileValue, err error) {
	values = make([]plan.FileValue, len(fields))
	for i := 0; i < len(fields) && err == nil; i++ {
		if slices.Contains(lineageFields, fields[i]) {
			values[i], err = p.lineage(fields[i])
		} else {
			values[i], err = p.column(fields[i])
		}
	}
	return values, err
}

// keyDeletes describes the equality deletes of a group: one join for each set of
// compared columns, however many delete files there are.
func (o *opening) keyDeletes(ctx context.Context, data *projection) (found []*plan.KeyDeletes, err error) {
	var files []task
	seen := map[*dataFile]bool{}
	for _, p := range data.parts {
		for _, f := range p.equalities {
			if !seen[f] {
				seen[f], files = true, append(files, task{dataFile: f})
			}
		}
	}
	for _, alike := range groupBy(files, func(t task) string { return fmt.Sprint(t.keyIDs, o.metadata.isGlobal(t.dataFile)) }) {
		deletes, err := o.joinDeletes(ctx, data, alike)
		if err != nil {
			return nil, err
		} else if len(deletes.Deletes) > 0 {
			found = append(found, deletes)
		}
	}
	return found, nil
}

func (o *opening) joinDeletes(ctx context.Context, data *projection, files []task) (deletes *plan.KeyDeletes, err error) {
	keys := make([]*field, len(files[0].keyIDs))
	for i, id := range files[0].keyIDs {
		if keys[i] = o.metadata.fields[id]; keys[i] == nil {
			return nil, sqlerr.IcebergInvalid.New("Delete file '%s' compares field %d, which the table has never had.", files[0].path, id)
		}
	}
	global := o.metadata.isGlobal(files[0].dataFile)
	deletes = &plan.KeyDeletes{}
	if deletes.Keys, err = data.columns(keys); err != nil {
		return nil, err
	} else if !global {
		deletes.Keys = append(deletes.Keys, o.partitionOf(data.parts))
	}
	parts, err := o.parts(ctx, files, nil)
	if err != nil {
		return nil, err
	}
	for _, alike := range groupBy(parts, likeness) {
		group, err := o.group(o.project(alike), keys)
		if err != nil {
			return nil, err
		}
		// A key read as NULL would delete the wrong rows.
		if i := slices.IndexFunc(group.Values, func(v plan.FileValue) bool { return v.Constants != nil }); i >= 0 {
			return nil, sqlerr.IcebergInvalid.New("Delete file '%s' lacks the column '%s' that it compares.", alike[0].path, keys[i].fullName())
		} else if !global {
			group.Values = append(group.Values, o.partitionOf(alike))
		}
		deletes.Deletes = append(deletes.Deletes, group)
	}
	return deletes, nil
}

// partitionOf returns a key that is equal for the parts of one partition.
func (o *opening) partitionOf(parts []part) plan.FileValue {
	v := plan.FileValue{Type: types.NumberOf(18, 0)}
	for _, p := range parts {
		if _, seen := o.partitions[p.partitionKey]; !seen {
			o.partitions[p.partitionKey] = int64(len(o.partitions))
		}
		v.Constants = append(v.Constants, value.Int(o.partitions[p.partitionKey]))
	}
	return v
}
