// Approval workflows under a load of faults, and the check that none was lost or repeated.

import { deepEqual as eq, equal, ok } from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { key, until } from "./harness.mjs";

export function seeded(seed) {
  return (below) => (seed = (seed * 48271) % 2147483647) % below;
}

/** `pick` gives some server. Clients start and approve payments until `isOver` says how many is enough. */
export async function drive(pick, isOver, clients = 8) {
  const accepted = [];
  const decided = new Set();
  const attempt = async (method, path, body) => {
    try {
      const response = await fetch(pick().url + path, { method, headers: { "x-api-key": key }, body: JSON.stringify(body), signal: AbortSignal.timeout(5000) });
      const reply = await response.json();
      if (response.ok) return reply;
    } catch {
      // The server was killed or frozen, so nothing was acknowledged.
    }
    return sleep(20);
  };
  const client = async () => {
    while (!isOver(accepted.length)) {
      const thread = randomUUID();
      const input = { payee: thread, cents: 1, work_ms: 3, ledger: "ledger" };
      const run = await attempt("POST", `/threads/${thread}/runs`, { assistant_id: "payment", input, if_not_exists: "create" });
      if (!run) continue;
      accepted.push(run);
      const id = (await attempt("GET", `/threads/${thread}/runs/${run.run_id}/join`))?.__interrupt__?.[0].id;
      if (id && (await attempt("POST", `/requests/${id}/approve`, {}))) decided.add(id);
    }
  };
  await Promise.all(Array.from({ length: clients }, client));
  return { accepted, decided };
}

/** Decides what is left as a person would, by looking at the ledger, and then checks every thread. */
export async function verify(site, server, { accepted, decided }) {
  const ledger = () => (existsSync(site.path("ledger")) ? readFileSync(site.path("ledger"), "utf8").split("\n").filter(Boolean).map((line) => line.split(" ")[0]) : []);
  let doubts = 0;
  await until("every workflow is done", async () => {
    const busy = await server.ok("POST /threads/count", { status: "busy" });
    const open = await server.ok("GET /requests?limit=10000");
    const paid = new Set(ledger());
    for (const { id, kind, thread } of open) {
      ok(!decided.has(id), "an acknowledged decision was lost");
      doubts += kind === "in_doubt";
      const reply = await server.call(`POST /requests/${id}/${kind === "in_doubt" ? "answer" : "approve"}`, { answer: paid.has(thread) ? "done" : "not_done" });
      // A decision that a fault cut off may be recorded first.
      ok(reply.status < 300 || (reply.status === 409 && /already decided/.test(reply.body.message)), JSON.stringify(reply.body));
    }
    return busy === 0 && open.length === 0;
  }, 200);

  const paid = new Set(ledger());
  equal(ledger().length, paid.size, "an effect ran twice");
  for (const { thread_id: thread, run_id: run } of accepted) {
    equal((await server.ok(`GET /threads/${thread}/runs/${run}`)).status, "success");
    const steps = (await server.ok(`POST /threads/${thread}/history`, {})).map((state) => [state.metadata.step, ...state.values.log]);
    eq(steps, [[2, "assess", "pay"], [1, "assess"], [0], [-1]]);
    ok(paid.has(thread));
  }
  ok(accepted.length > 0 && decided.size > 0);
  console.log(`${accepted.length} workflows, ${decided.size} acknowledged decisions, ${doubts} doubts`);
}
