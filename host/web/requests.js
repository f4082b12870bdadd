import { api, id, session } from "./api.js";
import { columnsOf, folded, form, h, isTable, link, live, pager, pageSize, section, show, status, table, when, words } from "./dom.js";

const threadLink = (request) => link(`threads/${id(request.thread)}`, request.thread);
const requestLink = (request) => link(`requests/${id(request.id)}`, request.description);
const fetchPage = (which, page) => api(`requests?status=${which}&limit=${pageSize}&offset=${page * pageSize}`);

export async function inbox({ page }) {
  const draw = (requests) => {
    const rows = requests.map((request) => [requestLink(request), request.graph, when(request.created_at), when(request.expires_at)]);
    return [h("section", {}, table(["Request", "Graph", "Since", "Expires"], rows, "Nothing is waiting.")), pager("inbox", page, requests.length === pageSize)];
  };
  return [h("h1", {}, "Inbox"), await live(() => fetchPage("open", page), draw)];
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

/** A list of records is a table in which whole numbers, such as quantities, can be changed. */
function editable(name, value, schema, edits) {
  if (!isTable(value)) return editor(`/${name}`, words(name), value, schema, edits);
  const columns = columnsOf(value);
  const cell = (record, line, column) => {
    const inner = schema.items?.properties?.[column];
    if (inner?.type !== "integer" || typeof record[column] !== "number") return show(record[column]);
    return editor(`/${name}/${line}/${column}`, `${words(column)} of ${record[columns[0]]}`, record[column], inner, edits);
  };
  return table(columns.map(words), value.map((record, line) => columns.map((column) => cell(record, line, column))));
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
  const parts = Object.entries(request.editable ?? {}).map(([name, schema]) => section(`You may edit: ${words(name)}`, editable(name, request.shown[name], schema, edits)));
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

export async function request({ ids, refresh }) {
  const found = await api(`requests/${id(ids[0])}`);
  const isOpen = found.status === "open";
  const mayDecide = isOpen && session.role !== "viewer";
  const hasTable = mayDecide && Object.keys(found.editable ?? {}).some((name) => isTable(found.shown[name]));
  const shown = found.summary ? [h("pre", {}, found.summary), folded("All of the state", show(found.shown))] : show(found.shown);
  const context = section(isOpen ? "What it acts on" : "What was shown", shown);
  return [
    h("h1", {}, `${found.graph}: ${found.description}`),
    h("p", { class: "soft" }, status(found.status), " · thread ", threadLink(found), ` · since ${when(found.created_at)}`, found.expires_at && ` · expires ${when(found.expires_at)}`),
    !isOpen && section("Decision", decisions([found])),
    !hasTable && context,
    mayDecide && decisionForm(found, refresh),
    hasTable && context,
  ];
}
