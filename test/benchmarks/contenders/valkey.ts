// A Lua script for each event, SET NX and then HINCRBY, in one pipeline for each message.
import Valkey from "iovalkey";
import { addsOf, onEvents, rowKeysOf } from "./push";

const lua = `
  if not redis.call('SET', KEYS[1], 1, 'NX', 'EX', 2764800) then return 0 end
  for row = 2, #KEYS do
    for at = 1, #ARGV, 2 do redis.call('HINCRBY', KEYS[row], ARGV[at], ARGV[at + 1]) end
  end
  return 1`;

const client = new Valkey({ host: "127.0.0.1", port: Number(process.env.VALKEY_PORT) });
client.defineCommand("countOnce", { numberOfKeys: 4, lua });

onEvents(async (events) => {
  const pipeline = client.pipeline();
  for (const event of events) {
    const fields = addsOf(event).flatMap((add) => [`${add.measure}:${add.window}:${add.startMs}`, add.amount]);
    pipeline.countOnce(`seen:${event.id}`, ...rowKeysOf(event), ...fields);
  }
  for (const [error] of await pipeline.exec()) if (error) throw error;
});
