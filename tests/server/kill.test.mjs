import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { drive, seeded, verify } from "./chaos.mjs";
import { scaled, Site } from "./harness.mjs";

test("killed again and again under load, the server loses nothing and repeats no effect", async (t) => {
  const site = new Site(t);
  const random = seeded(8);
  let server = await site.serve();
  let kills = 0;
  const load = drive(() => server, () => kills === scaled(8, 50));
  for (; kills < scaled(8, 50); kills++) {
    await sleep(100 + random(300));
    await server.stop("SIGKILL");
    server = await site.serve();
  }
  await verify(site, server, await load);
});
