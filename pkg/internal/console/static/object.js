// The page of a table or a view. An Iceberg table's also has its refresh, snapshots and partitions.

import { badge, count, el, facts, later, meter, moment, plural, size, table } from "./dom.js";
import { ask, lookUp, quote } from "./gateway.js";
import { highlight } from "./highlight.js";
import { openInWorksheet } from "./worksheet.js";

const MOST_SNAPSHOTS = 200;
const MOST_PARTITIONS = 200;
const KINDS = { iceberg: "Iceberg table", dynamic: "Dynamic table", table: "Table", view: "View" };
const REFRESH_STATES = { RUNNING: ["good", "Automatic"], STALLED: ["bad", "Stalled"], STOPPED: ["idle", "Stopped"] };

const card = (id, title, load) => el("section.card", { id }, el("h2", title), later(load));
const askJSON = async (systemFunction, name) => JSON.parse(await ask(systemFunction, name));
const greatest = (numbers) => numbers.reduce((a, b) => Math.max(a, b || 0), 0);

async function columns(kind, name) {
  const found = await lookUp(`DESCRIBE ${kind === "view" ? "VIEW" : "TABLE"} ${name}`);
  return table(["Name", "Type", "Null"], found.map((column) => el("tr",
    el("td", column.name, column.comment && el("small", column.comment)),
    el("td.type", column.type),
    el("td.quiet", column["null?"] === "Y" ? "allowed" : "never"),
  )));
}

async function refresh([database, schema, name]) {
  const status = await askJSON("SYSTEM$AUTO_REFRESH_STATUS", quote(database, schema, name));
  const source = (await lookUp(`SHOW ICEBERG TABLES IN SCHEMA ${quote(database, schema)}`)).find((found) => found.name === name);
  const polling = source.iceberg_table_type === "MANAGED" ? { State: badge("good", "Always current"), Reason: "Firn is this table's catalog." } : {
    State: badge(...(REFRESH_STATES[status.executionState] ?? ["idle", status.executionState])),
    Reason: status.invalidExecutionStateReason,
    Source: `${[source.catalog_namespace, source.catalog_table_name].filter(Boolean).join(".") || "Metadata files"} in ${source.catalog_name}`,
    "Last change seen": moment(status.lastUpdatedTime),
  };
  return facts({
    ...polling,
    "Last commit": status.lastSnapshotTime && moment(status.lastSnapshotTime),
    "Metadata file": el("code", status.currentMetadataFile),
  });
}

function change(summary) {
  const parts = { "added-records": "+ row", "deleted-records": "− row", "added-data-files": "+ file", "deleted-data-files": "− file", "added-delete-files": "+ delete file" };
  return Object.entries(parts).filter(([key]) => summary[key] > 0).map(([key, label]) => label[0] + plural(summary[key], label.slice(2))).join(", ");
}

async function timeline(name) {
  const all = await askJSON("SYSTEM$FIRN_SNAPSHOTS", name);
  if (!all.length) return el("p.empty", "Nothing has been committed yet.");
  const most = greatest(all.map(({ summary }) => summary?.["total-records"]));
  const items = all.slice(0, MOST_SNAPSHOTS).map(({ id, time, current, refs, summary }) => {
    const rows = summary?.["total-records"];
    return el(current ? "li.current" : "li",
      el("div", el("strong", summary?.operation ?? "commit"), el("span", change(summary ?? {})), refs.map((ref) => badge("busy", ref))),
      el("span.number", rows && plural(rows, "row")),
      el("small", moment(time), " · ", el("code", id)),
      rows && meter(rows / most),
    );
  });
  const note = all.length > items.length ? `The latest ${items.length} of ${count(all.length)} snapshots` : `${plural(all.length, "snapshot")}, newest first`;
  return [el("p.quiet", note), el("ol.timeline", items)];
}

async function partitions(name) {
  const all = await askJSON("SYSTEM$FIRN_PARTITIONS", name);
  if (!all.length) return el("p.empty", "The table has no data files.");
  const sum = (key) => all.reduce((total, partition) => total + partition[key], 0);
  const largest = all.toSorted((a, b) => b.bytes - a.bytes).slice(0, MOST_PARTITIONS);
  const shown = new Set(largest);
  const note = `${plural(all.length, "partition")}, ${plural(sum("files"), "file")}, ${size(sum("bytes"))}`;
  return [
    el("p.quiet", note, all.length > shown.size && `. The largest ${shown.size} are shown.`),
    el("div.bars", all.filter((partition) => shown.has(partition)).map((partition) => el("div",
      el("code", { title: partition.name }, partition.name || "not partitioned"),
      meter(partition.bytes / largest[0].bytes),
      el("span.number", size(partition.bytes)),
      el("small.number", `${plural(partition.rows, "row")} in ${plural(partition.files, "file")}`),
    ))),
  ];
}

async function definition(kind, name) {
  const [{ ddl }] = await lookUp("SELECT GET_DDL(?, ?) AS ddl", kind === "view" ? "VIEW" : "TABLE", name);
  return el("pre.code", highlight(ddl));
}

export function objectPage(kind, path) {
  if (!Object.hasOwn(KINDS, kind) || path.length !== 3) return [el("p.empty", "There is no such page.")];
  const name = quote(...path);
  const iceberg = kind === "iceberg";
  return [
    el("div.title",
      el("h1", el("span.quiet", `${path[0]} / ${path[1]} / `), path[2], badge("idle", KINDS[kind])),
      el("button.primary", { onclick: () => openInWorksheet(`SELECT * FROM ${name} LIMIT 100`, true) }, "Preview rows"),
    ),
    el("div.cards",
      card("columns", "Columns", () => columns(kind, name)),
      iceberg && [
        card("refresh", "Refresh", () => refresh(path)),
        card("snapshots", "Snapshots", () => timeline(name)),
        card("partitions", "Partitions", () => partitions(name)),
      ],
      card("definition", "Definition", () => definition(kind, name)),
    ),
  ];
}
