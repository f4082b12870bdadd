import { api, id, session } from "./api.js";
import { folded, form, h, link, live, pager, pageSize, section, show, status, table, when } from "./dom.js";
import { drawGraph } from "./graph.js";
import { fileLinks } from "./reports.js";
import { decisions } from "./requests.js";

const stateOf = (thread) => status(thread.status === "busy" ? "running" : thread.status === "error" ? "failed" : thread.outcome);

export async function threads({ page }) {
  const load = () => api("threads/search", { limit: pageSize, offset: page * pageSize, select: ["thread_id", "status", "metadata"] });
  const row = (thread) => [link(`threads/${id(thread.thread_id)}`, thread.thread_id), show(thread.metadata.graph_id), stateOf(thread), when(thread.updated_at)];
  const draw = (found) => [h("section", {}, table(["Thread", "Graph", "Status", "Updated"], found.map(row))), pager("threads", page, found.length === pageSize)];
  return [h("h1", {}, "Threads"), await live(load, draw)];
}

const duration = (microseconds) => (microseconds < 1e6 ? `${(microseconds / 1e3).toFixed(1)} ms` : `${(microseconds / 1e6).toFixed(1)} s`);

function describeUsage({ calls, input_tokens: input, output_tokens: output, known_cost: cost, unpriced_calls: unpriced }) {
  return calls > 0 ? `${calls} calls, ${input} tokens in, ${output} out, cost ${unpriced > 0 ? "unknown" : cost.toFixed(4)}` : "";
}

function timeline(steps) {
  const row = ({ checkpoint, attempts, changes, usage }) => [
    checkpoint.source === "task" ? "unfinished" : checkpoint.source === "loop" ? String(checkpoint.step) : checkpoint.source,
    when(checkpoint.time),
    attempts.length > 0 && h("div", {}, attempts.map((attempt) => h("div", {}, `${attempt.node}: ${duration(attempt.duration_us)} `, h("span", { class: "failed" }, attempt.error)))),
    Object.keys(changes).length > 0 && folded(Object.keys(changes).join(", "), Object.entries(changes).map(([name, text]) => h("p", {}, `${name}: `, h("code", {}, text)))),
    describeUsage(usage),
  ];
  return table(["Step", "Time", "Nodes", "Changes", "Models"], steps.map(row));
}

function controls(path, found, runs) {
  if (session.role !== "admin") return null;
  const active = runs.find((run) => ["pending", "running"].includes(run.status));
  if (active) return form(() => api(`${path}/runs/${active.run_id}/cancel`, {}), h("button", {}, "Cancel the run"));
  if (found.status !== "error" && found.outcome !== "cancelled") return null;
  return form(() => api(`${path}/runs`, { assistant_id: found.metadata.assistant_id ?? found.metadata.graph_id }), h("button", {}, "Resume"));
}

export async function thread({ ids, page }) {
  const path = `threads/${id(ids[0])}`;
  const query = `thread_id=${id(ids[0])}`;
  let known;
  const load = async () => {
    const [steps, runs, requests] = await Promise.all([api(`${path}/timeline?limit=${pageSize}&before=${page}`), api(`${path}/runs`), api(`requests?status=all&${query}`)]);
    // The state may be large, so it is fetched only when something has happened.
    if (JSON.stringify([steps, runs, requests]) === JSON.stringify([known?.steps, known?.runs, known?.requests])) return known;
    const [found, state, reports] = await Promise.all([api(path), api(`${path}/state`), api(`reports?${query}`)]);
    const graph = known?.graph ?? (await api(`assistants/${id(found.metadata.graph_id)}/graph`).catch(() => null));
    return (known = { steps, runs, requests, found, state, reports, graph });
  };
  const draw = ({ steps, runs, requests, found, state, reports, graph }) => [
    h("h1", {}, show(found.metadata.graph_id ?? "Thread")),
    h("p", { class: "soft" }, stateOf(found), ` · ${ids[0]} · ${when(found.updated_at)}`),
    h("p", { role: "alert" }, state.tasks.find((task) => task.error)?.error ?? runs[0]?.error),
    controls(path, found, runs),
    requests.length > 0 && section("Requests", decisions(requests)),
    reports.length > 0 && section("Files", fileLinks(reports[0])),
    graph && section("Graph", drawGraph(graph, state.next)),
    section("Timeline", timeline(steps), steps.length === pageSize && link(`${path}?${steps.at(-1).checkpoint.id}`, "Older")),
    h("section", {}, folded("State", show(state.values))),
  ];
  return live(load, draw);
}
