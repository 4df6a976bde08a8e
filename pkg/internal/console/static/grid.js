// A result as a grid, and as a CSV file.

import { count, el, problem } from "./dom.js";
import { chunks } from "./gateway.js";

const PAGE = 200;
const MOST_ROWS = 10_000;

const isNumeric = (column) => column.type === "fixed" || column.type === "real";

function typeName({ type, precision, scale }) {
  return { fixed: `number(${precision},${scale})`, real: "float", text: "varchar" }[type] ?? type;
}

async function* eachRow(result) {
  for await (const rows of chunks(result)) yield* rows;
}

/** Returns a grid that fetches and draws more rows as its end scrolls into view. */
export function grid(result) {
  const kinds = result.rowtype.map((column) => (isNumeric(column) ? ".number" : ""));
  const heading = el("tr", el("th"), result.rowtype.map((column, i) => el(`th${kinds[i]}`, column.name, el("small", typeName(column)))), el("th.rest"));
  const body = el("tbody", { onclick: (event) => getSelection().isCollapsed && event.target.closest("tr")?.classList.toggle("open") });
  const end = el("p.empty");
  const rows = eachRow(result);
  let shown = 0;

  async function more() {
    watcher.unobserve(end);
    for (const last = Math.min(shown + PAGE, result.total); shown < last; ) {
      const cells = (await rows.next()).value.map((cell, i) => (cell === null ? el(`td.null${kinds[i]}`, "NULL") : el(`td${kinds[i]}`, el("div", cell))));
      body.append(el("tr", el("th", String(++shown)), cells, el("td.rest")));
    }
    if (result.total === 0) end.append("No rows.");
    else if (shown === result.total) end.remove();
    else if (shown >= MOST_ROWS) end.append(`The grid stops at ${count(shown)} rows. The CSV file has them all.`);
    else watcher.observe(end);
  }
  const watcher = new IntersectionObserver((entries) => {
    if (entries.some((entry) => entry.isIntersecting)) more().catch((error) => end.replaceWith(problem(error)));
  });
  watcher.observe(end);
  return el("div.rows", el("table.grid", el("thead", heading), body), end);
}

/** A spreadsheet would run text that begins like a formula, so that gets an apostrophe first. */
function field(cell, numeric) {
  if (cell === null) return "";
  if (numeric && Number.isFinite(Number(cell))) return cell;
  return `"${(/^(?:[\t\r]|\s*[=+\-@])/.test(cell) ? `'${cell}` : cell).replaceAll('"', '""')}"`;
}

export async function download(result) {
  const numeric = result.rowtype.map(isNumeric);
  const line = (fields) => `${fields.join(",")}\r\n`;
  const parts = [line(result.rowtype.map((column) => field(column.name, false)))];
  for await (const rows of chunks(result)) parts.push(rows.map((row) => line(row.map((cell, i) => field(cell, numeric[i])))).join(""));
  const href = URL.createObjectURL(new Blob(parts, { type: "text/csv" }));
  el("a", { href, download: `${result.queryId}.csv` }).click();
  URL.revokeObjectURL(href);
}
