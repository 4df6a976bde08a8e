// The tree of databases, schemas, tables and views.

import { byId, el, later } from "./dom.js";
import { lookUp, quote, session } from "./gateway.js";

/** Whether the user left each branch open, by its name. */
const chosen = new Map();

function branch(path, children) {
  const name = quote(...path);
  const current = path.every((part, i) => part === [session?.database, session?.schema][i]);
  const node = el("details", el("summary", { onclick: () => chosen.set(name, !node.open) }, path.at(-1)));
  node.ontoggle = () => {
    if (node.open && node.children.length === 1) node.append(later(() => children(path).then(orEmpty)));
  };
  node.open = chosen.get(name) ?? current;
  return node;
}

const orEmpty = (nodes) => (nodes.length ? nodes : el("p.empty", "Empty"));

const databases = async () => (await lookUp("SHOW DATABASES")).map(({ name }) => branch([name], schemas));

async function schemas(path) {
  const found = await lookUp(`SHOW SCHEMAS IN DATABASE ${quote(...path)}`);
  return found.filter(({ name }) => name !== "INFORMATION_SCHEMA").map(({ name }) => branch([...path, name], objects));
}

async function objects(path) {
  return (await lookUp(`SHOW OBJECTS IN SCHEMA ${quote(...path)}`)).map((object) => {
    const kind = ["iceberg", "dynamic"].find((special) => object[`is_${special}`] === "Y") ?? object.kind.toLowerCase();
    const href = `#/${[kind, ...path, object.name].map(encodeURIComponent).join("/")}`;
    return el("a", { href, title: object.name, ariaCurrent: href === location.hash ? "page" : null }, el("span", object.name), el(`small.${kind}`, kind));
  });
}

export const reloadTree = () => byId("tree").replaceChildren(later(() => databases().then(orEmpty)));

byId("reload-tree").onclick = reloadTree;
