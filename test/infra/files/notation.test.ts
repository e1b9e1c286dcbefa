import { eventsOf, recordsOf } from "./read";

const NUMBERS = { fields: ["v"], numberFields: ["v"] };
const TIMES = { fields: ["v"], numberFields: [], timeField: "v" };

const table = (values, delimiter = ",", filler = "x") =>
  ["k", ...values.map(() => filler)].map((key, row) => `${key}${delimiter}"${["v", ...values][row]}"`).join("\n");
/** The rows are wide, so that a hundred of them span two chunks. */
const column = async (hints, values, { delimiter = ",", ...options } = {}) =>
  (await eventsOf(table(values, delimiter, "x".repeat(1000)), { hints, options })).map((event) => event.v);

describe("numbers", () => {
  test.each([
    [",", ["1.234", "9007199254740993", "-.5", "1e3"], ["1.234", "9007199254740993", "-0.5", "1e3"]],
    [",", ["1,234", "8.5", "1,234,567.25", "12,34,567"], ["1234", "8.5", "1234567.25", "1234567"]],
    [";", ["1.234", "1,234", "8,5"], ["1234", "1.234", "8.5"]],
    [";", ["1.234", "0.125"], ["1.234", "0.125"]],
    [";", ["1\u00a0234,5", "1'000", "1,5E-3"], ["1234.5", "1000", "1.5E-3"]],
    [",", ["\u22125", "(1,234.50)", "7-"], ["-5", "-1234.50", "-7"]],
    [",", ["N/A", "$5", "12,34,5", "-"], ["N/A", "$5", "12,34,5", "-"]],
  ])("between %j, %j are %j", async (delimiter, values, expected) => {
    expect(await column(NUMBERS, values, { delimiter })).toEqual(expected);
  });

  test.each([
    [";", ["5", "1.234"], /line 3: "1.234" in column "v".*--decimal point for 1.234, or --decimal comma for 1234/],
    [",", ["1.234", "1,234"], /line 3: "1,234".*--decimal point for 1234, or --decimal comma for 1.234/],
    [";", ["8.5", "8,5"], /line 3: "8,5".*"8.5" on line 2.*--decimal point or comma/],
  ])("between %j, %j are not guessed at", async (delimiter, values, message) => {
    await expect(column(NUMBERS, values, { delimiter })).rejects.toThrow(message);
  });

  test("a late decimal comma stops a file whose 1.234 was already read with a point", async () => {
    const values = ["1.234", ...Array(100).fill("1"), "8,5"];
    await expect(column(NUMBERS, values)).rejects.toThrow(/line 103: "8,5".*"1.234" on line 2/);
  });

  test("--decimal settles it, and rejects a row that does not fit", async () => {
    const records = await recordsOf(table(["1.234", "8.5"]), { hints: NUMBERS, options: { decimal: "comma" } });
    expect(records).toMatchObject([
      { json: '{"k":"x","v":"1234"}' },
      { json: '"x,8.5"', fault: '"8.5" in column "v" does not fit --decimal comma' },
    ]);
  });

  test("other columns stay as they are", async () => {
    expect(await column({ fields: ["v"], numberFields: [] }, ["1,234", "01/02/2024"])).toEqual(["1,234", "01/02/2024"]);
  });
});

describe("dates", () => {
  test.each([
    ["7 Mar 2011", "2011-03-07"],
    ["07-MAR-11", "2011-03-07"],
    ["March 7th, 2011 at 12:05 am", "2011-03-07T00:05:00"],
    ["07.03.2011 08:30", "2011-03-07T08:30:00"],
    ["3/27/2011 1:30\u202fAM", "2011-03-27T01:30:00"],
    ["3/27/11 12:30:15.25 PM", "2011-03-27T12:30:15.25"],
    ["27/03/2011 20:30 GMT+1", "2011-03-27T20:30:00+01:00"],
    ["03/03/2011", "2011-03-03"],
    ["2011-03-07 8:30 PM", "2011-03-07T20:30:00"],
    ["2011.3.7", "2011-03-07"],
    ["Mon, 07 Mar 2011 08:30:00 GMT", "2011-03-07T08:30:00Z"],
    ["07/Mar/2011:08:30:00 -0500", "2011-03-07T08:30:00-05:00"],
  ])("%s is %s", async (value, expected) => {
    expect(await column(TIMES, [value])).toEqual([expected]);
  });

  test("what ingest reads or must reject stays as it is", async () => {
    const values = [
      "2011-03-07 08:30:00",
      "1299486600",
      "31/02/2011",
      "7 Mar 2011 08:30 IST",
      "7 Mar 2011 13:00 AM",
      "soon",
    ];
    expect(await column(TIMES, values)).toEqual(values);
    expect(await column({ ...TIMES, timeFormat: "%d/%m/%Y" }, ["01/02/2024"])).toEqual(["01/02/2024"]);
  });

  test("a row far below settles the order, and no row loses its place", async () => {
    const values = [...Array(100).fill("01/02/2024"), "13/02/2024"];
    expect(await column(TIMES, values)).toEqual([...Array(100).fill("2024-02-01"), "2024-02-13"]);
  });

  test("only so many rows wait for that", async () => {
    const row = `01/02/2024${",x".repeat(49)}\n`;
    const header = ["v", ...Array.from({ length: 49 }, (_, index) => `c${index}`)].join();
    const content = `${header}\n${row.repeat(12_000)}${row.replace("01", "13")}`;
    await expect(recordsOf(content, { hints: TIMES })).rejects.toThrow(/line 2: .*--date-order dmy/);
  });

  test.each([
    [["01/02/2024"], /line 2: "01\/02\/2024".*--date-order dmy for 2024-02-01, or --date-order mdy for 2024-01-02/],
    [["27/03/11"], /--date-order dmy for 2011-03-27, or --date-order ymd for 2027-03-11/],
    [["13/02/2024", "02/13/2024"], /line 3: "02\/13\/2024".*"13\/02\/2024" on line 2/],
  ])("%j are not guessed at", async (values, message) => {
    await expect(column(TIMES, values)).rejects.toThrow(message);
  });

  test("--date-order settles it", async () => {
    expect(await column(TIMES, ["01/02/2024", "01.02.2024"], { dateOrder: "mdy" })).toEqual([
      "2024-01-02",
      "2024-01-02",
    ]);
  });
});
