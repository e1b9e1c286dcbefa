// Each rule of docs/events.md, from a file to the printed values. The expectations are worked out by hand.
import { run } from "./run";

const one = (metric, rest = {}) => ({ ...rest, metrics: { m: metric } });
const count = (more = {}, rest = {}) => one({ aggregate: "count", ...more }, rest);
const of = (aggregate, more = {}, rest = {}) => one({ aggregate, of: "v", ...more }, rest);
const timed = (window, timezone = "UTC", time: unknown = "t", rest = {}) =>
  count({ windows: [window] }, { timezone, events: { time }, ...rest });
/** Each is JSON as it is written, so that no number passes through a double here. */
const values = (...texts) => texts.map((text) => `{"v":${text}}`);
const times = (...spellings) => spellings.map((t) => ({ t }));

const cases = (table) =>
  test.each(table)("%s", async (_, config, events, expected) => {
    const { lines, stderr, exitCode } = await run(config, events);
    expect({ lines, exitCode, stderr }).toMatchObject({ lines: expected, exitCode: 0 });
  });

describe("fields", () =>
  cases([
    [
      "a path reaches into objects and arrays",
      one({ aggregate: "sum", of: "a.b.1.c" }),
      [{ a: { b: [{ c: 1 }, { c: 20 }] } }, { a: { b: { 1: { c: 300 } } } }],
      ["m total 320"],
    ],
    [
      "a key spelled with the dot wins",
      count({ by: ["g.c"] }),
      [{ g: { c: "inner" }, "g.c": "dotted" }],
      ['m total "dotted" 1'],
    ],
    [
      "a path through text or past an array's end is null",
      count({ by: ["a.0"] }),
      [{ a: "text" }, { a: [] }, { a: 5 }],
      ["m total null 3"],
    ],
    [
      "what JavaScript's objects inherit is no field",
      count({ by: ["constructor", "a.length"] }),
      [{ a: [1] }],
      ["m total null null 1"],
    ],
    [
      "__proto__ is a name like any other",
      count({ by: ["__proto__"] }),
      ['{"__proto__":"x"}', "{}"],
      ["m total null 1", 'm total "x" 1'],
    ],
    [
      "a CSV column is reached by its dotted name",
      count({ by: ["g.c"] }),
      { "e.csv": "g.c,n\nFR,1\n" },
      ['m total "FR" 1'],
    ],
  ]));

describe("numbers", () =>
  cases([
    ["exponents are exact", of("sum", { decimals: 3 }), values("1e3", "2.5E-2", '"1e-3"'), ["m total 1000.026"]],
    ["a whole number may be written with a point", of("sum"), values("2.0", '"3.000"', "1.5e1"), ["m total 20"]],
    [
      "halves round to even",
      of("sum", { decimals: 1, by: ["v"] }),
      values("0.25", "0.35", "-0.25", "0.251"),
      ['m total "-0.25" -0.2', 'm total "0.25" 0.2', 'm total "0.251" 0.3', 'm total "0.35" 0.4'],
    ],
    [
      "a half is judged by its text, not by the nearest double",
      of("sum", { decimals: 2 }),
      values("2.675", "0.0050000000000000000001"),
      ["m total 2.69"],
    ],
    ["rounding is once for each event", of("sum", { decimals: 0 }), values("0.4", "0.4", "0.4"), ["m total 0"]],
    [
      "a product is rounded, not its factors",
      of("sum", { times: "q", decimals: 2 }),
      [
        { v: 0.004, q: 1000 },
        { v: 1.15, q: -3 },
      ],
      ["m total 0.55"],
    ],
    ["times may be a number", of("sum", { times: 0.001, decimals: 3 }), values("1500", "1"), ["m total 1.501"]],
    ["a null factor gives no input", of("min", { times: "q" }), [{ v: 1 }, { v: 2, q: 3 }], ["m total 6"]],
    [
      "a sum may pass 64 bits",
      of("sum"),
      values("9223372036854775807", "9223372036854775807", "2"),
      ["m total 18446744073709551616"],
    ],
    [
      "a minimum past 2^53 is exact",
      of("min"),
      values("-9007199254740992", "-9007199254740993"),
      ["m total -9007199254740993"],
    ],
    ["maxima compare as numbers", of("max", { decimals: 1 }), values('"9"', '"10"', "-100"), ["m total 10.0"]],
    ["zero is a minimum", of("min"), values("3", "0", "-0"), ["m total 0"]],
    ["a sum that cancels out still has a row", of("sum", { decimals: 2 }), values("0.1", "-0.1"), ["m total 0.00"]],
    ["a small negative keeps its sign", of("sum", { decimals: 2 }), values("-0.05"), ["m total -0.05"]],
    [
      "an average has six more places",
      of("avg", { decimals: 1 }),
      values("1", "1", "0", "null"),
      ["m total 0.6666667"],
    ],
    ["a percentile prints its median", of("percentile"), values("-5", "0", "7", "9", "40"), ["m total 7"]],
    [
      "a median may be zero or negative",
      of("percentile", { by: ["k"] }),
      [...[-9, -3, 1].map((v) => ({ k: "a", v })), ...[-1, 0, 8].map((v) => ({ k: "b", v }))],
      ['m total "a" -3', 'm total "b" 0'],
    ],
  ]));

describe("text", () =>
  cases([
    [
      "a number and its spellings are one key",
      count({ by: ["v"] }),
      values("42", "42.0", '"42"', '"42.0"', "4.2e1", '"007"'),
      ['m total "007" 1', 'm total "42" 5'],
    ],
    [
      "long numbers are keys with every digit",
      count({ by: ["v"] }),
      values("12345678901234567890", "12345678901234567891"),
      ['m total "12345678901234567890" 1', 'm total "12345678901234567891" 1'],
    ],
    ["case, spaces and accents matter", of("distinct"), values('"a"', '"A"', '"a "', '"á"', '""'), ["m total 5"]],
    [
      "any text is safe in a key",
      count({ by: ["v"] }),
      ["\0", "\n", "#", "%23", "%null", "ÿ", "😀"].map((v) => ({ v })),
      ["\0", "\n", "#", "%23", "%null", "ÿ", "😀"].map((v) => `m total ${JSON.stringify(v)} 1`),
    ],
    [
      "one key may be the start of another",
      count({ by: ["a", "b"] }),
      [{ a: "x", b: "" }, { a: "", b: "x" }, { a: "xx" }],
      ['m total "" "x" 1', 'm total "x" "" 1', 'm total "xx" null 1'],
    ],
    [
      "true and its text are one",
      count({ by: ["v"] }),
      values("true", '"true"', "false"),
      ['m total "false" 1', 'm total "true" 2'],
    ],
  ]));

describe("where", () =>
  cases([
    ["equality is by text", count({ where: { v: 42 } }), values("42.0", '"42"', '"042"', "4"), ["m total 2"]],
    [
      "a list is any of its values",
      count({ where: { v: ["a", 1, null] } }),
      values('"a"', '"1"', "null", '"b"'),
      ["m total 3"],
    ],
    [
      "bounds compare as numbers, and never reject",
      count({ where: { v: { gt: 9, lte: 100 } } }),
      values("9", '"10"', "100.0", "100.01", '"abc"', "null"),
      ["m total 2"],
    ],
    [
      "bounds are exact",
      count({ where: { v: { gt: "9007199254740992" } } }),
      values("9007199254740992", "9007199254740993"),
      ["m total 1"],
    ],
    ["not matches null", count({ where: { v: { not: "a" } } }), [...values('"a"', '"b"', "null"), "{}"], ["m total 3"]],
    [
      "empty text, zero and false exist",
      count({ where: { v: { exists: true } } }),
      values('""', "0", "false", "null"),
      ["m total 3"],
    ],
    [
      "an unusable value is harmless where nothing matches",
      of("sum", { where: { k: "a" } }),
      [
        { k: "b", v: "x" },
        { k: "a", v: 1 },
      ],
      ["m total 1"],
    ],
  ]));

describe("null", () =>
  cases([
    ["count with of counts the rest", of("count"), [...values("0", '""', "null", "{}"), "{}"], ["m total 3"]],
    ["it is no distinct value", of("distinct"), values("null", '"null"'), ["m total 1"]],
    ["a key with no input has no row", of("max", { by: ["k"] }), [{ k: "a" }, { k: "b", v: -1 }], ['m total "b" -1']],
    [
      "null_values are null everywhere",
      of("avg", { by: ["k"] }, { events: { null_values: ["-", -999] } }),
      [{ k: "-", v: 4 }, { v: "-" }, { v: "-999.0" }],
      ["m total null 4.000000"],
    ],
    [
      "an empty CSV cell is null",
      of("avg", { by: ["k"] }),
      { "e.csv": "k,v\n,4\n,\nnull,2\na,\n" },
      ["m total null 4.000000", 'm total "null" 2.000000'],
    ],
  ]));

describe("times", () =>
  cases([
    [
      "the usual spellings agree",
      timed("minute"),
      times(
        "2025-03-01T00:00:00Z",
        "2025-03-01t00:00:59.999999999z",
        "2025-03-01 00:00",
        "2025/03/01",
        "2025-02-28T19:00:00-0500",
        "2025-03-01 05:30:00+05:30",
      ),
      ["m minute 2025-03-01T00:00:00+00:00 6"],
    ],
    [
      "epochs are told apart by size",
      timed("minute"),
      ["1740787200", '"1740787200"', "1740787200000", "1740787200000000", "1740787259999999999"].map(
        (t) => `{"t":${t}}`,
      ),
      ["m minute 2025-03-01T00:00:00+00:00 5"],
    ],
    [
      "an early epoch needs its format",
      timed("day", "UTC", { field: "t", format: "epoch_s" }),
      times(0, 86400),
      ["m day 1970-01-01T00:00:00+00:00 1", "m day 1970-01-02T00:00:00+00:00 1"],
    ],
    [
      "strptime reads a web server's log",
      timed("hour", "UTC", { field: "t", format: "%d/%b/%Y:%H:%M:%S %z" }),
      times("01/Jul/1995:00:00:01 -0400"),
      ["m hour 1995-07-01T04:00:00+00:00 1"],
    ],
    [
      "12 AM is midnight",
      timed("hour", "UTC", { field: "t", format: "%m/%d/%y %I:%M %p" }),
      times("3/1/25 12:05 AM", "3/1/25 12:05 PM"),
      ["m hour 2025-03-01T00:00:00+00:00 1", "m hour 2025-03-01T12:00:00+00:00 1"],
    ],
    [
      "a time without an offset is local",
      timed("day", "Asia/Tokyo"),
      times("2025-03-01 23:30", "2025-03-01", "2025-03-01T23:30:00Z"),
      ["m day 2025-03-01T00:00:00+09:00 2", "m day 2025-03-02T00:00:00+09:00 1"],
    ],
    [
      "one that occurs twice is the earlier",
      timed("hour", "Europe/London"),
      times("2024-10-27 01:30", "2024-10-27T01:30:00Z"),
      ["m hour 2024-10-27T01:00:00+01:00 1", "m hour 2024-10-27T01:00:00+00:00 1"],
    ],
    [
      "one that is skipped moves forward",
      timed("hour", "America/New_York"),
      times("2025-03-09 02:30"),
      ["m hour 2025-03-09T03:00:00-04:00 1"],
    ],
  ]));

describe("windows", () =>
  cases([
    [
      "a day can last 23 hours",
      timed("day", "Europe/London"),
      times("2025-03-30T22:59:59Z", "2025-03-30T23:00:00Z"),
      ["m day 2025-03-30T00:00:00+00:00 1", "m day 2025-03-31T00:00:00+01:00 1"],
    ],
    [
      "a day can lack a midnight",
      timed("day", "America/Sao_Paulo"),
      times("2018-11-04T12:00:00Z"),
      ["m day 2018-11-04T01:00:00-02:00 1"],
    ],
    [
      "hours follow an offset of 45 minutes",
      timed("hour", "Asia/Kathmandu"),
      times("2025-03-01T00:14:59Z", "2025-03-01T00:15:00Z"),
      ["m hour 2025-03-01T05:00:00+05:45 1", "m hour 2025-03-01T06:00:00+05:45 1"],
    ],
    [
      "a week may start on Sunday",
      timed("week", "UTC", "t", { week_starts: "sunday" }),
      times("2025-03-01T23:59:59Z", "2025-03-02"),
      ["m week 2025-02-23T00:00:00+00:00 1", "m week 2025-03-02T00:00:00+00:00 1"],
    ],
    [
      "a leap day is in February",
      timed("month"),
      times("2024-02-29T23:59:59Z", "2024-03-01"),
      ["m month 2024-02-01T00:00:00+00:00 1", "m month 2024-03-01T00:00:00+00:00 1"],
    ],
    [
      "a local year may begin in the UTC year before",
      timed("month", "Pacific/Kiritimati"),
      times("2024-12-31T10:00:00Z", "2025-01-20"),
      ["m month 2025-01-01T00:00:00+14:00 2"],
    ],
    [
      "the first week of 1970 began in 1969",
      timed("week"),
      times("1970-01-01T00:00:00Z"),
      ["m week 1969-12-29T00:00:00+00:00 1"],
    ],
    [
      "a late event lands in its own window, however old",
      timed("minute", "UTC", "t", { keep: { minute: "1h" } }),
      times("2025-03-01 10:00", "1999-01-01 10:00", "2025-03-01 10:00"),
      ["m minute 1999-01-01T10:00:00+00:00 1", "m minute 2025-03-01T10:00:00+00:00 2"],
    ],
    [
      "a total spans years",
      of("distinct", {}, { events: { time: "t" } }),
      [
        { t: "2019-06-01", v: "a" },
        { t: "2024-06-01", v: "a" },
        { t: "2025-06-01", v: "b" },
      ],
      ["m total 2"],
    ],
  ]));

describe("identity", () => {
  const byId = (id: unknown = "id", more = {}) => of("sum", more, { events: { id } });
  const filler = Array.from({ length: 5200 }, (_, id) => ({ id, v: 0 }));
  cases([
    [
      "ids compare as text",
      byId(),
      [
        { id: 7, v: 1 },
        { id: "7.0", v: 10 },
        { id: "07", v: 100 },
      ],
      ["m total 101"],
    ],
    [
      "the parts of an id do not run together",
      byId(["a", "b"]),
      [
        { a: "1", b: "23", v: 1 },
        { a: "12", b: "3", v: 10 },
        { a: 1, b: 23, v: 100 },
      ],
      ["m total 11"],
    ],
    [
      "the first counts, even if it matched nothing",
      byId("id", { where: { k: "a" } }),
      [
        { id: 1, k: "b", v: 1 },
        { id: 1, k: "a", v: 10 },
        { id: 2, k: "a", v: 100 },
      ],
      ["m total 100"],
    ],
    [
      "a repeat changes no maximum",
      of("max", {}, { events: { id: "id" } }),
      [
        { id: 1, v: 1 },
        { id: 1, v: 9 },
      ],
      ["m total 1"],
    ],
    ["the first counts across batches", byId(), [{ id: "x", v: 1 }, ...filler, { id: "x", v: 10 }], ["m total 1"]],
    [
      "and across files of different formats",
      byId(),
      { "a.jsonl": '{"id":1,"v":1}', "b.csv": "id,v\n1.0,10\n2,100\n" },
      ["m total 101"],
    ],
    ["without ids, every row counts", count(), Array(1500).fill("{}"), ["m total 1500"]],
    ["and so does a copy under another name", count(), { "a.jsonl": "{}", "b.jsonl": "{}" }, ["m total 2"]],
    [
      "at-least-once counts every repeat",
      { ...byId(), delivery: "at-least-once" },
      [
        { id: 1, v: 1 },
        { id: 1, v: 1 },
      ],
      ["m total 2"],
    ],
  ]);
});

describe("views", () => {
  const view = (more = {}, aggregate = "sum", events = {}) => ({
    events,
    views: { w: { record: "r", deleted_when: { gone: true }, metrics: { m: { aggregate, of: "v" } }, ...more } },
  });
  const versioned = (more = {}, aggregate = "sum") => view({ version: "n", ...more }, aggregate);
  const rows = Array.from({ length: 5600 }, (_, v) => ({ r: 1, v }));
  cases([
    [
      "versions compare as numbers, in any order",
      versioned(),
      [
        { r: 1, n: 10, v: 5 },
        { r: 1, n: 9, v: 70 },
      ],
      ["m total 5"],
    ],
    [
      "a record moves between groups",
      versioned({ by: ["k"] }),
      [
        { r: 1, n: 1, k: "a", v: 5 },
        { r: 1, n: 2, v: 6 },
      ],
      ["m total null 6"],
    ],
    [
      "a maximum can fall",
      versioned({}, "max"),
      [
        { r: 1, n: 1, v: 9 },
        { r: 2, n: 1, v: -4 },
        { r: 1, n: 2, gone: true },
      ],
      ["m total -4"],
    ],
    [
      "a deletion wins a tie, and a later version undoes it",
      versioned(),
      [
        { r: 1, n: 1, gone: true },
        { r: 1, n: 1, v: 1 },
        { r: 2, n: 1, gone: true },
        { r: 2, n: 2, v: 20 },
      ],
      ["m total 20"],
    ],
    [
      "distinct forgets a value that was replaced",
      versioned({}, "distinct"),
      [
        { r: 1, n: 1, v: "a" },
        { r: 2, n: 1, v: "b" },
        { r: 1, n: 2, v: "b" },
      ],
      ["m total 1"],
    ],
    [
      "a record moves between windows",
      view({ window: "day" }, "sum", { time: "t" }),
      [
        { r: 1, t: "2025-03-02", v: 2 },
        { r: 1, t: "2025-03-01", v: 1 },
      ],
      ["m day 2025-03-02T00:00:00+00:00 2"],
    ],
    ["with no time or id, a file's last row is the latest", view(), rows, ["m total 5599"]],
    [
      "and the last file's",
      view(),
      { "b.jsonl": '{"r":1,"v":1}', "c.jsonl": '{"r":1,"v":2}', "a.jsonl": '{"r":1,"v":3}' },
      ["m total 3"],
    ],
  ]);
});

describe("a bad event counts nowhere, and its neighbours count", () => {
  const config = {
    events: { id: "id", time: "t" },
    metrics: { n: { aggregate: "count" }, s: { aggregate: "sum", of: "v", by: ["k"] } },
  };
  const good = (id, more = {}) => ({ id, t: "2025-03-01", k: "a", v: 1, ...more });
  const bad = (more) => good("b", more);
  test.each([
    ["not-json", '{"id":"b",'],
    ["not-json", '{"id":"b","t":"2025-03-01","v":NaN}'],
    ["not-json", `${JSON.stringify(good("x"))} trailing`],
    ...["null", "7", '"text"', "[]", JSON.stringify([good("x")])].map((text) => ["not-an-object", text]),
    ["too-large", bad({ padding: "x".repeat(1024 * 1024) })],
    ...[undefined, null, ""].map((id) => ["missing-id", good(id)]),
    ["missing-time", bad({ t: null })],
    ...["", "soon", "2025-02-29", "2025-13-01", "2025-03-01 25:00", "01/02/2025", 0, 20250301, true].map((t) => [
      "bad-time",
      bad({ t }),
    ]),
    ...["1969-12-31T23:59:59Z", "2199-01-01", Date.now() + 25 * 3_600_000].map((t) => [
      "time-out-of-range",
      bad({ t }),
    ]),
    ...["", "12abc", "0x10", "1,5", "-Infinity", true, [1], {}].map((v) => ["not-a-number", bad({ v })]),
    ...[0.5, "1e-1"].map((v) => ["needs-decimals", bad({ v })]),
    ...["9223372036854775808", "-9223372036854775809", "1e19"].map((v) => ["overflow", bad({ v })]),
    ...[bad({ k: {} }), bad({ k: ["a"] }), good({})].map((event) => ["not-text", event]),
    ["key-too-long", bad({ k: "é".repeat(2100) })],
  ])("%s, case %#", async (reason, event) => {
    // The last event has the bad one's id, which a reject does not use up.
    const { lines, stderr, exitCode } = await run(config, [good("a"), "", event, good("b")]);
    expect(stderr).toContain(`Rejected as ${reason} (1):\n  events.jsonl, line 3: `);
    expect(stderr).toContain("received 3, applied 2, duplicate 0, unmatched 0, rejected 1\n");
    expect({ lines, exitCode }).toEqual({ lines: ["n total 2", 's total "a" 2'], exitCode: 1 });
  });
});
