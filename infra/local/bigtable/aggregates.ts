import { Sketch } from "../../../lib/hll";
import { messageOf } from "../../../lib/runtime/errors";
import type { Aggregator } from "../../../lib/store/admin";
import { checkInt64, invalid } from "./refusals";
import type { RowEdit } from "./row-edit";
import type { Position } from "./stored-cell";

const COMBINE = {
  sum: (a: bigint, b: bigint) => BigInt.asIntN(64, a + b),
  min: (a: bigint, b: bigint) => (b < a ? b : a),
  max: (a: bigint, b: bigint) => (b > a ? b : a),
};

export function addToCell(edit: RowEdit, aggregator: Aggregator, position: Position, input: bigint): void {
  checkInt64(input);
  if (aggregator === "hll") {
    const sketch = sketchAt(edit, position);
    edit.onCommit(() => sketch.addInt64(input));
    return;
  }
  const cell = edit.row.get(position);
  if (typeof cell?.value === "bigint") edit.setNumber(cell, COMBINE[aggregator](cell.value, input));
  else insert(edit, position, input);
}

export function mergeToCell(edit: RowEdit, aggregator: Aggregator, position: Position, state: Buffer): void {
  if (aggregator === "hll") {
    const other = readSketch(state);
    const sketch = sketchAt(edit, position);
    edit.onCommit(() => sketch.merge(other));
    return;
  }
  if (state.length !== 8) throw invalid(`The state of a ${aggregator} is 8 bytes, not ${state.length}.`);
  addToCell(edit, aggregator, position, state.readBigInt64BE());
}

function sketchAt(edit: RowEdit, position: Position): Sketch {
  const held = edit.row.get(position)?.value;
  if (held instanceof Sketch) return held;
  const sketch = new Sketch();
  insert(edit, position, sketch);
  return sketch;
}

function insert(edit: RowEdit, { family, qualifier, timestampMicros }: Position, value: bigint | Sketch): void {
  edit.insert({ family, qualifier, timestampMicros, value });
}

function readSketch(state: Buffer): Sketch {
  try {
    // A trial merge finds a sketch of another kind now, while the row can still be put back.
    const sketch = new Sketch();
    sketch.merge(Sketch.fromBytes(state));
    return sketch;
  } catch (error) {
    throw invalid(`The state is not a sketch that this family can merge: ${messageOf(error)}`);
  }
}
