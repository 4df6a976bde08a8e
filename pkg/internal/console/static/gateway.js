// The session, over the routes that Snowflake's drivers use.

const TOKEN_EXPIRED = "390112";
const SESSION_ENDED = ["390104", "390111", "390114"];

/** Fires "change" when the session begins, ends or moves to another schema or role. */
export const events = new EventTarget();

/** Lasts through a reload, but not beyond the tab. It never holds the password. */
export let session = JSON.parse(sessionStorage.getItem("session"));

function remember(next) {
  session = next;
  sessionStorage.setItem("session", JSON.stringify(next));
  events.dispatchEvent(new Event("change"));
}

async function fetchText(path, options) {
  const response = await fetch(`.${path}`, options).catch(() => {
    throw new Error("Firn does not answer. Is it still running?");
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`Firn answered ${response.status}: ${text}`);
  return text;
}

async function send(path, token, body) {
  const reply = JSON.parse(await fetchText(path, {
    method: body ? "POST" : "GET",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Snowflake Token="${token}"` }) },
    body: JSON.stringify(body),
  }));
  if (reply.success) return reply.data;
  const { sqlState: state, line, pos } = reply.data;
  throw Object.assign(new Error(reply.message), { code: reply.code, state, line, pos });
}

async function call(path, body) {
  try {
    return await send(path, session?.token, body).catch(async (error) => {
      if (error.code !== TOKEN_EXPIRED) throw error;
      const renewed = await send("/session/token-request", session.master, { requestType: "RENEW" });
      remember({ ...session, token: renewed.sessionToken, master: renewed.masterToken });
      return send(path, session.token, body);
    });
  } catch (error) {
    if (SESSION_ENDED.includes(error.code)) remember(null);
    throw error;
  }
}

export async function logIn(user, password) {
  const data = await send("/session/v1/login-request", null, {
    data: { ACCOUNT_NAME: "firn", LOGIN_NAME: user, PASSWORD: password, CLIENT_APP_ID: "FirnConsole" },
  });
  const { databaseName: database, schemaName: schema, roleName: role } = data.sessionInfo;
  remember({ token: data.token, master: data.masterToken, user: data.displayUserName, database, schema, role });
}

export const logOut = () => call("/session?delete=true", {}).finally(() => remember(null));

/** Resolves to the statements of a script, each with its text, line and pos. */
export const split = (sqlText) => call("/firn/v1/split", { sqlText });

async function finish(data) {
  while (data.getResultUrl) data = await call(data.getResultUrl);
  return data;
}

/** Runs one of the user's statements, which signal cancels. */
export async function run(sqlText, signal) {
  const begun = await call("/queries/v1/query-request", { sqlText, asyncExec: true });
  // The server refuses if the statement has ended, and then its result tells how.
  const abort = () => call(`/queries/${begun.queryId}/abort-request`, {}).catch(() => {});
  signal.addEventListener("abort", abort);
  if (signal.aborted) abort();
  const result = await finish(begun).finally(() => signal.removeEventListener("abort", abort));
  if (result.command) throw new Error("The console does not move files: run PUT and GET in firn sql, or through a driver.");
  if (session) remember({ ...session, database: result.finalDatabaseName, schema: result.finalSchemaName, role: result.finalRoleName });
  return result;
}

/** Yields a result's rows, a chunk at a time. */
export async function* chunks(result) {
  yield result.rowset;
  for (const { url } of result.chunks ?? []) yield JSON.parse(`[${await fetchText(new URL(url).pathname)}]`);
}

/** Runs one of the console's own statements, and resolves to its rows as objects. */
export async function lookUp(sqlText, ...binds) {
  const bindings = Object.fromEntries(binds.map((value, i) => [i + 1, { type: "TEXT", value }]));
  const result = await finish(await call("/queries/v1/query-request", { sqlText, bindings, isInternal: true }));
  const records = [];
  for await (const rows of chunks(result)) {
    for (const row of rows) records.push(Object.fromEntries(row.map((cell, i) => [result.rowtype[i].name.toLowerCase(), cell])));
  }
  return records;
}

export const ask = async (systemFunction, argument) => (await lookUp(`SELECT ${systemFunction}(?) AS answer`, argument))[0].answer;

/** Spells a dotted name. Quoting every part spares knowing the reserved words. */
export const quote = (...parts) => parts.map((part) => `"${part.replaceAll('"', '""')}"`).join(".");
