// The login, and the choice of page.

import { byId } from "./dom.js";
import { events, logIn, logOut, session } from "./gateway.js";
import { historyPage } from "./history.js";
import { objectPage } from "./object.js";
import { reloadTree } from "./tree.js";

function route() {
  const [page, ...path] = location.hash.slice(2).split("/").map(decodeURIComponent);
  byId("worksheet").hidden = Boolean(page);
  byId("page").hidden = !page;
  for (const link of document.querySelectorAll("nav a, #tree a")) link.ariaCurrent = link.hash === (location.hash || "#/") ? "page" : null;
  if (!page) byId("sql").focus();
  else if (session) byId("page").replaceChildren(...(page === "history" ? historyPage(route) : objectPage(page, path)));
}

function showSession() {
  const begins = session && byId("app").hidden;
  byId("app").hidden = !session;
  byId("login").hidden = Boolean(session);
  if (!session) return byId("login").user.select();
  byId("identity").textContent = [session.user, session.role].filter(Boolean).join(" · ");
  byId("place").textContent = [session.database, session.schema].filter(Boolean).join(".") || "No database";
  if (begins) {
    reloadTree();
    route();
  }
}

byId("login").onsubmit = async (event) => {
  event.preventDefault();
  const { user, password } = event.target;
  const textContent = await logIn(user.value, password.value).then(() => "", (error) => error.message);
  Object.assign(byId("login-problem"), { textContent, hidden: !textContent });
  password.value = "";
  if (textContent) password.focus();
};

// Reloading drops the results that the next user of this tab must not see.
byId("logout").onclick = () => logOut().finally(() => {
  sessionStorage.clear();
  location.reload();
});

events.addEventListener("change", showSession);
addEventListener("hashchange", route);
showSession();
