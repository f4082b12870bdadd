// Run by scripts/soak. It prints the server's memory, and checks that the last part of each load adds none.

import { equal, ok } from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { key, Site } from "./harness.mjs";

const megabytes = (server) => Math.round(readFileSync(`/proc/${server.child.pid}/status`, "utf8").match(/VmRSS:\s+(\d+)/)[1] / 1024);

test("1,000 open streams and five minutes of runs leave memory level", async (t) => {
  const server = await new Site(t).serve();
  const stream = async (ticks) => {
    const body = JSON.stringify({ assistant_id: "slow", input: { ticks, tick_ms: 1000 }, stream_mode: "custom", if_not_exists: "create" });
    const response = await fetch(`${server.url}/threads/${randomUUID()}/runs/stream`, { method: "POST", headers: { "x-api-key": key }, body });
    equal((await response.text()).split("event: custom").length - 1, ticks);
  };
  const end = Date.now() + 300_000;
  const repeat = async (work) => {
    while (Date.now() < end) await work();
  };
  const samples = [];
  await Promise.all([
    ...Array.from({ length: 1000 }, (_, index) => repeat(() => stream(20 + (index % 10)))),
    ...Array.from({ length: 2 }, () => repeat(() => server.threadAfter("counter", { count: 0 }))),
    repeat(() => sleep(30_000).then(() => samples.push(megabytes(server)))),
  ]);
  await sleep(25_000);
  console.log(`MB every 30 s: ${samples.join(" ")}; at rest: ${megabytes(server)}`);
  ok(Math.max(...samples.slice(6)) <= 1.05 * Math.max(...samples.slice(0, 6)));
});
