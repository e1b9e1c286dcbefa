// A CheckAndMutateRow for each event and row, which leaves the event's id in the row. Exact, but hot rows grow.
import { client, tableName } from "./generated-client";
import { addToCell, onEachRow } from "./push";

onEachRow((rowKey, adds, id) => {
  const marker = Buffer.from(id);
  const columnRangeFilter = { familyName: "note", startQualifierClosed: marker, endQualifierClosed: marker };
  return client.checkAndMutateRow({
    tableName,
    rowKey: Buffer.from(rowKey),
    predicateFilter: { columnRangeFilter },
    falseMutations: [
      ...adds.map(addToCell),
      { setCell: { familyName: "note", columnQualifier: marker, timestampMicros: -1 } },
    ],
  });
});
