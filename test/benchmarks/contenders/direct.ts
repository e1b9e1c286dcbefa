// A MutateRow for each event and row, as in Google's samples. It counts a redelivered event again.
import { client, tableName } from "./generated-client";
import { addToCell, onEachRow } from "./push";

onEachRow((rowKey, adds) =>
  client.mutateRow({ tableName, rowKey: Buffer.from(rowKey), mutations: adds.map(addToCell) }),
);
