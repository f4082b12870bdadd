// Several servers on the PostgreSQL of scripts/with-postgres.

import { deepEqual as eq, equal, ok, throws } from "node:assert/strict";
import { exec } from "node:child_process";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { drive, seeded, verify } from "./chaos.mjs";
import { collect, scaled, Site, until } from "./harness.mjs";

test("three workers lose nothing and repeat no effect while they are killed and frozen, and PostgreSQL crashes", async (t) => {
  const site = new Site(t);
  const random = seeded(10);
  const servers = await Promise.all([site.serve(), site.serve(), site.serve()]);
  const faults = [
    async (index) => {
      await servers[index].stop("SIGKILL");
      servers[index] = await site.serve();
    },
    async (index) => {
      servers[index].child.kill("SIGSTOP");
      await sleep(3000); // The lease is two seconds.
      servers[index].child.kill("SIGCONT");
    },
    () => promisify(exec)(process.env.STEPGRAPH_TEST_RESTART),
  ];
  let done = 0;
  let isOver = false;
  const load = drive(() => servers[random(3)], (accepted) => (isOver = accepted >= scaled(150, 10_000) && done >= 6), 24);
  for (; !isOver; done++) {
    await sleep(scaled(300, 3000) + random(500));
    await faults[done % 3](random(3));
  }
  console.log(`${done} faults`);
  await verify(site, servers[0], await load);
});

test("any server streams and cancels a run of another", async (t) => {
  const site = new Site(t);
  const [one, other] = await Promise.all([site.serve(), site.serve()]);
  const [thread, run] = await one.busyThread(15, { stream_mode: ["custom"], stream_resumable: true });
  const ticks = (await collect(other.sdk.runs.joinStream(thread, run, { lastEventId: "-1" }))).filter((part) => part.event === "custom");
  equal(ticks.length, 15);
  const [second, endless] = await one.busyThread(9999);
  await other.sdk.runs.cancel(second, endless, true);
  equal((await one.sdk.runs.get(second, endless)).status, "interrupted");
});

test("a schedule fires once across three servers", async (t) => {
  const site = new Site(t, { config: { schedules: { often: { graph: "counter", when: "* * * * *" } } } });
  const [server] = await Promise.all([site.serve(), site.serve(), site.serve()]);
  await until("it fires", async () => (await server.ok("POST /threads/count", {})) > 0, 70);
  await sleep(1500);
  equal(await server.ok("POST /threads/count", {}), 1);
});

test("migrate moves a paused run, and no command shows the password", async (t) => {
  const site = new Site(t);
  const { requests: [{ id }] } = site.cli("run", "payment", "--ledger", "ledger", "--db", "old.db");
  eq(site.cli("migrate", "--from", "old.db", "--to", site.db).threads, 1);
  ok(!JSON.stringify(site.cli("init")).includes(new URL(site.db).password));
  throws(() => site.cli("init", "--db", "host=nowhere password=hunter2"), ({ stdout }) => /looks like/.test(stdout) && !/hunter2/.test(stdout));
  equal(site.cli("approve", id).status, "done");
});
