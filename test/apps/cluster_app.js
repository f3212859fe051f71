// ioredis's cluster client, for ../cluster_clients_test.go, which describes its rounds.

const { deepStrictEqual: expect } = require("node:assert");
const { existsSync } = require("node:fs");
const { setTimeout: sleep } = require("node:timers/promises");
const { Cluster } = require("ioredis");

const cluster = new Cluster([{ host: "127.0.0.1", port: Number(process.env.PORT) }], { maxRedirections: 300 });
const keys = Array.from({ length: 40 }, (_, i) => `js:${i}`);
cluster.defineCommand("echoThrough", { numberOfKeys: 1, lua: "redis.call('set', KEYS[1], ARGV[1]) return redis.call('get', KEYS[1])" });

async function scan() {
  await new Promise((resolve) => cluster.refreshSlotsCache(resolve));
  const primaries = cluster.nodes("master");
  const found = await Promise.all(primaries.map((node) => node.scanStream({ match: "js:*" }).toArray()));
  expect(found.flat(2).sort(), keys.toSorted());
  console.log("scanned", primaries.length);
}

async function main() {
  for (let number = 0; !existsSync(process.env.CALM); number++) {
    const value = String(number);
    if (number > 0) {
      expect(await Promise.all(keys.map((key) => cluster.get(key))), keys.map(() => String(number - 1)));
    }
    await Promise.all(keys.map((key) => cluster.set(key, value)));
    const key = keys[number % keys.length];
    const hash = `{${key}}hash`;
    expect((await cluster.pipeline().hset(hash, "round", value).hgetall(hash).get(key).exec()).slice(1), [[null, { round: value }], [null, value]]);
    expect(await cluster.multi().set(key, value).hget(hash, "round").exec(), [[null, "OK"], [null, value]]);
    expect(await cluster.echoThrough(key, value), value);
    console.log("round");
    await sleep(20);
  }
  await scan();
  cluster.disconnect();
}

main();
