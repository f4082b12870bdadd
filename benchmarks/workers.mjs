// How many runs one worker finishes, and three. Usage, after scripts/install-services:
//   STEPGRAPH_BIN=$PWD/build/bin scripts/with-postgres node benchmarks/workers.mjs

import { setTimeout as sleep } from "node:timers/promises";
import { Site } from "../tests/server/harness.mjs";

const cap = 4;
const seconds = 8;
const clients = 16;

async function runsPerSecond(workers) {
  let cleanUp;
  const site = new Site({ after: (callback) => (cleanUp = callback) }, { config: { serve: { workers: cap } } });
  const servers = await Promise.all(Array.from({ length: workers }, () => site.serve()));
  const submit = async () => {
    for (let left = (25 * cap * workers * (seconds + 4)) / clients; left > 0; left--)
      await servers[0].ok("POST /runs", { assistant_id: "slow", input: { ticks: 1, tick_ms: 50 }, on_completion: "keep" });
  };
  await Promise.all(Array.from({ length: clients }, submit));
  const waiting = () => servers[0].ok("POST /threads/count", { status: "busy" });
  const sample = async () => [performance.now(), await waiting()];
  const [began, before] = await sample();
  await sleep(1000 * seconds);
  const [ended, after] = await sample();
  await cleanUp();
  if (after === 0) throw new Error("the queue ran dry");
  return ((before - after) * 1000) / (ended - began);
}

const [one, three] = [await runsPerSecond(1), await runsPerSecond(3)];
console.log(`one worker ${one.toFixed(1)} runs/s, three ${three.toFixed(1)}: ${(three / one).toFixed(2)} times`);
