// Fingerprint2011, the hash of ZetaSketch. It is neither FarmHash nor any released CityHash.
// Sums may run past 64 bits: whatever shifts, rotates or multiplies a word wraps it first.
const C0 = 0xa5b85c5e198ed849n;
const C1 = 0x8d58ac26afe12e47n;
const C2 = 0xc47b6e9e3a970ed3n;
const MURMUR = 0xc6a4a7935bd1e995n;

type Words = (offset: number) => bigint;
type Pair = [bigint, bigint];

// V8 does arithmetic in machine words when it sees asUintN directly around it.
const wrap = (x: bigint) => BigInt.asUintN(64, x);
const times = (x: bigint, y: bigint) => BigInt.asUintN(64, x * y);
const rotate = (x: bigint, bits: bigint) => wrap((wrap(x) >> bits) | (x << (64n - bits)));
const shiftMix = (x: bigint) => wrap(x) ^ (wrap(x) >> 47n);
const mix = (x: bigint, y: bigint) => times(shiftMix(times(x ^ shiftMix(times(x ^ y, MURMUR)), MURMUR)), MURMUR);

const murmurStart = (length: number) => C0 ^ C1 ^ C2 ^ times(BigInt(length), MURMUR);
const murmurStep = (state: bigint, word: bigint) => times(state ^ times(shiftMix(times(word, MURMUR)), MURMUR), MURMUR);
const murmurEnd = (state: bigint) => shiftMix(times(shiftMix(state), MURMUR));
const ONE_WORD_START = murmurStart(8);

export function fingerprint(bytes: Uint8Array): bigint {
  const { length } = bytes;
  const view = new DataView(bytes.buffer, bytes.byteOffset, length);
  const word: Words = (offset) => view.getBigUint64(offset, true);
  const core = length <= 32 ? shortCore(word, bytes) : length <= 64 ? mediumCore(word, length) : longCore(word, length);
  return finish(core, length >= 8 ? word(0) : C0, length >= 9 ? word(length - 8) : C0);
}

/** The fingerprint of the value's eight little-endian bytes. */
export function fingerprintInt64(value: bigint): bigint {
  const word = wrap(value);
  return finish(murmurEnd(murmurStep(ONE_WORD_START, word)), word, C0);
}

function finish(core: bigint, head: bigint, tail: bigint): bigint {
  const hash = mix(wrap(core + tail), head);
  return hash < 2n ? wrap(hash - 2n) : hash;
}

/** MurmurHash64A. */
function shortCore(word: Words, bytes: Uint8Array): bigint {
  let state = murmurStart(bytes.length);
  let offset = 0;
  for (; offset + 8 <= bytes.length; offset += 8) state = murmurStep(state, word(offset));
  if (offset === bytes.length) return murmurEnd(state);
  const rest = bytes.subarray(offset).reduceRight((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
  return murmurEnd(times(state ^ rest, MURMUR));
}

function mediumCore(word: Words, length: number): bigint {
  const fold = (a: bigint, b: bigint, c: bigint, d: bigint): Pair => [
    a + b + c + d,
    rotate(a + d, 52n) + rotate(a, 37n) + rotate(a + b, 7n) + rotate(a + b + c, 31n),
  ];
  const front = fold(word(0) + times(BigInt(length) + word(length - 16), C0), word(8), word(16), word(24));
  const back = fold(word(16) + word(length - 32), word(length - 24), word(length - 16), word(length - 8));
  const crossed = shiftMix(times(front[0] + back[1], C2) + times(back[0] + front[1], C0));
  return times(shiftMix(times(crossed, C0) + front[1]), C2);
}

function longCore(word: Words, length: number): bigint {
  const block = (offset: number, first: bigint, second: bigint): Pair => {
    const one = first + word(offset);
    const three = one + word(offset + 8) + word(offset + 16);
    const last = word(offset + 24);
    return [three + last, rotate(second + one + last, 51n) + rotate(three, 23n) + one];
  };
  const seed = word(length - 16) ^ C1;
  let a = block(length - 64, BigInt(length), seed);
  let b = block(length - 32, times(BigInt(length), C1), C0);
  let z = (word(length - 56) ^ C0) + times(shiftMix(a[1]), C1);
  let x = times(rotate(z + word(0), 39n), C1);
  let y = times(rotate(seed, 33n), C1);
  for (let offset = 0; offset + 64 < length; offset += 64) {
    [x, y, z] = [
      rotate(z ^ b[0], 33n),
      times(rotate(y + a[1] + word(offset + 48), 42n), C1) ^ a[0],
      times(rotate(x + y + a[0] + word(offset + 16), 37n), C1) ^ b[1],
    ];
    [a, b] = [block(offset, times(a[1], C1), z + b[0]), block(offset + 32, x + b[1], y)];
  }
  return mix(mix(a[0], b[0]) + times(shiftMix(y), C1) + z, mix(a[1], b[1]) + x);
}
