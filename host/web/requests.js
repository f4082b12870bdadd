import { api, id, session } from "./api.js";
import { columnsOf, folded, form, h, isTable, link, live, pager, pageSize, section, show, status, table, when, words } from "./dom.js";
import { fileLinks } from "./reports.js";

const threadLink = (request) => link(`threads/${id(request.thread)}`, request.thread);
const requestLink = (request) => link(`requests/${id(request.id)}`, request.description);
const fetchPage = (which, page, more = "") => api(`requests?status=${which}&limit=${pageSize}&offset=${page * pageSize}${more}`);
const origin = ({ graph, schedule }) => (schedule ? `${graph} (${schedule})` : graph);

function failedSchedules(failures) {
  const row = (failure) => [failure.thread_id ? link(`threads/${id(failure.thread_id)}`, origin(failure)) : origin(failure), when(failure.failed_at), h("span", { class: "failed" }, failure.error)];
  return section("Scheduled runs that failed", table(["Run", "When", "Reason"], failures.map(row)));
}

export async function inbox({ page }) {
  const ids = (requests) => requests.map((request) => request.id).join();
  let requests = [];
  const load = async () => {
    const [open, failures] = await Promise.all([fetchPage("open", page), api("runs/crons/failures")]);
    // A gist is made from a whole state, so it is fetched only when the list has changed.
    if (ids(open) !== ids(requests)) requests = await fetchPage("open", page, "&gist=true");
    return { requests, failures };
  };
  const row = (request) => [h("div", {}, requestLink(request), h("div", { class: "soft" }, request.gist)), origin(request), when(request.created_at), when(request.expires_at)];
  const draw = ({ requests, failures }) => [
    failures.length > 0 && failedSchedules(failures),
    h("section", {}, table(["Request", "Graph", "Since", "Expires"], requests.map(row), "No request is waiting.")),
    pager("inbox", page, requests.length === pageSize),
  ];
  return [h("h1", {}, "Inbox"), await live(load, draw)];
}

export function decisions(requests) {
  const row = (request) => [requestLink(request), threadLink(request), status(request.status), request.by, when(request.decided_at), request.comment, show(request.answer)];
  return table(["Request", "Thread", "Status", "By", "When", "Comment", "Answer or edits"], requests.map(row));
}

export async function audit({ page }) {
  const requests = await fetchPage("all", page);
  return [h("h1", {}, "Audit trail"), h("section", {}, decisions(requests)), pager("audit", page, requests.length === pageSize)];
}

/** An input for one value. If it has been changed, `edits` reads its new value under `pointer`. */
function editor(pointer, label, value, schema, edits) {
  const isNumber = typeof value === "number";
  const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
  const input = isNumber
    ? h("input", { type: "number", required: true, value, step: schema?.type === "integer" ? 1 : "any", min: schema?.minimum === 0 && "0" })
    : h("textarea", { rows: Math.min(text.split("\n").length + 1, 16) }, text);
  input.setAttribute("aria-label", label);
  const before = input.value;
  edits.push(() => (input.value === before ? [] : [[pointer, typeof value === "string" ? input.value : isNumber ? input.valueAsNumber : JSON.parse(input.value)]]));
  return input;
}

/** A cell's input, with its old value shown once it has been changed. */
function marked(input) {
  const old = h("div", { class: "old", hidden: true }, `was ${input.defaultValue}`);
  input.addEventListener("input", () => (old.hidden = input.valueAsNumber === Number(input.defaultValue)));
  return h("div", {}, input, old);
}

/** A cell for each line's cost, and their total. `update` takes the lines' quantities. */
function costing(records, currency) {
  const prices = records.map((record) => (String(record.unit_cost ?? "") === "" ? NaN : Number(record.unit_cost)));
  const hasFractions = prices.some((price) => price % 1 > 0);
  const digits = { minimumFractionDigits: hasFractions ? 2 : 0, maximumFractionDigits: 2 };
  const money = (amount) => (Number.isFinite(amount) ? amount.toLocaleString([], digits) : "unknown");
  const sum = (costs) => costs.filter(Number.isFinite).reduce((a, b) => a + b, 0);
  const proposed = sum(records.map((record, line) => record.quantity * prices[line]));
  const cells = records.map(() => h("span", { class: "cost" }));
  const total = h("p", { role: "status", class: "total" });
  const update = (quantities) => {
    const costs = quantities.map((quantity, line) => (quantity === 0 ? 0 : quantity * prices[line]));
    costs.forEach((cost, line) => (cells[line].textContent = money(cost)));
    const unknown = costs.filter((cost) => !Number.isFinite(cost)).length;
    const old = sum(costs) === proposed ? "" : h("span", { class: "old" }, ` (was ${money(proposed)})`);
    total.replaceChildren(`Total: ${money(sum(costs))} ${currency}`.trim(), old, unknown > 0 ? `. Lines of unknown cost, left out: ${unknown}` : "");
  };
  return prices.some(Number.isFinite) ? { cells, total, update } : null;
}

/** A list of records is a table in which whole numbers, such as quantities, can be changed. */
function editable(name, shown, schema, edits) {
  const value = shown[name];
  if (!isTable(value)) return editor(`/${name}`, words(name), value, schema, edits);
  const columns = columnsOf(value);
  const quantities = [];
  const cell = (record, line, column) => {
    const inner = schema.items?.properties?.[column];
    if (inner?.type !== "integer" || typeof record[column] !== "number") return show(record[column]);
    const input = editor(`/${name}/${line}/${column}`, `${words(column)} of ${record[columns[0]]}`, record[column], inner, edits);
    if (column === "quantity") quantities[line] = input;
    return marked(input);
  };
  const rows = value.map((record, line) => columns.map((column) => cell(record, line, column)));
  const costs = columns.includes("quantity") && costing(value, typeof shown.currency === "string" ? shown.currency : "");
  if (!costs) return table(columns.map(words), rows);

  const withCost = (row, cost) => row.toSpliced(columns.indexOf("quantity") + 1, 0, cost);
  const oninput = () => costs.update(value.map((record, line) => quantities[line]?.valueAsNumber ?? record.quantity));
  oninput();
  return h("div", { oninput }, table(withCost(columns.map(words), "line cost"), rows.map((row, line) => withCost(row, costs.cells[line]))), costs.total);
}

function choices(request, answer) {
  const button = (value, text, primary) => h("button", { value, class: primary && "primary", formnovalidate: value === "reject" }, text);
  if (request.kind === "wait") return [];
  if (request.kind === "question") return [h("label", {}, "Answer", answer), button("answer", "Answer", true), button("reject", "Reject")];
  if (request.kind !== "in_doubt") return [button("approve", "Approve", true), button("reject", "Reject")];
  const hasResult = Object.keys(request.answer_schema ?? {}).length > 0;
  return [hasResult && h("label", {}, "If it happened, its result", answer), button("done", "It happened"), button("not_done", "It did not happen")];
}

function readAnswer(text, schema) {
  if (schema?.type === "string") return text;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function decisionForm(request, refresh) {
  const edits = [];
  const parts = Object.entries(request.editable ?? {}).map(([name, schema]) => section(`You may edit: ${words(name)}`, editable(name, request.shown, schema, edits)));
  const comment = h("input", { type: "text" });
  const answer = h("textarea", { rows: 3 });
  const submit = async (choice) => {
    const body = { comment: comment.value };
    const given = () => readAnswer(answer.value, request.answer_schema);
    if (choice === "approve") body.set = Object.fromEntries(edits.flatMap((read) => read()));
    if (choice === "answer") body.answer = given();
    if (choice.endsWith("done")) body.answer = choice === "done" && answer.value ? { done: true, result: given() } : choice;
    await api(`requests/${id(request.id)}/${choice.endsWith("done") ? "answer" : choice}`, body).catch((error) => {
      throw error.status === 409 ? new Error(`Nothing was changed: ${error.message}.`) : error;
    });
    await refresh();
  };
  const element = form(submit, parts, section("Your decision", h("label", {}, "Comment", comment), choices(request, answer)));
  // Enter in a field must not approve.
  element.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.tagName === "INPUT") event.preventDefault();
  });
  return element;
}

/** The thread's files that were not there when the request was shown. They appear as the run goes on. */
function filesSince(request) {
  const earlier = JSON.stringify(request.shown);
  let known;
  const load = async () => {
    const [thread] = await api("threads/search", { ids: [request.thread], select: ["updated_at"] });
    if (thread?.updated_at === known?.updated_at) return known;
    const [report] = await api(`reports?thread_id=${id(request.thread)}`);
    return (known = { ...thread, files: report?.files.filter((name) => !earlier.includes(name)) ?? [] });
  };
  return live(load, (found) => found?.files.length > 0 && section("Files written since", fileLinks(found)));
}

export async function request({ ids, refresh }) {
  const found = await api(`requests/${id(ids[0])}`);
  const isOpen = found.status === "open";
  const mayDecide = isOpen && session.role !== "viewer";
  const hasTable = mayDecide && Object.keys(found.editable ?? {}).some((name) => isTable(found.shown[name]));
  const shown = found.summary ? [h("pre", {}, found.summary), folded("All of the state", show(found.shown))] : show(found.shown);
  const context = section(isOpen ? "What it acts on" : "What was shown", shown);
  return [
    h("h1", {}, `${origin(found)}: ${found.description}`),
    h("p", { class: "soft" }, status(found.status), " · thread ", threadLink(found), ` · since ${when(found.created_at)}`, found.expires_at && ` · expires ${when(found.expires_at)}`),
    !isOpen && section("Decision", decisions([found])),
    !isOpen && found.status !== "withdrawn" && (await filesSince(found)),
    !hasTable && context,
    mayDecide && decisionForm(found, refresh),
    hasTable && context,
  ];
}
