import { formatTable } from "../../../infra/cli/table";

const cellsFor = (values) =>
  formatTable(
    [{ title: "v" }],
    values.map((value) => [value]),
  )
    .split("\n")
    .slice(2, -1);

test("aligns by width on screen, with numbers on the right", () => {
  const rows = [
    ["日本語", "5"],
    ["e\u0301", "-12.50"],
  ];
  expect(formatTable([{ title: "name" }, { title: "n", align: "right" }], rows)).toBe(
    "name         n\n------  ------\n日本語       5\ne\u0301       -12.50\n",
  );
});

test("values that would look alike stay apart", () => {
  expect(cellsFor([null, "null", "(null)", "", '""', "a ", "a"]).join("|")).toBe(
    String.raw`(null)|"null"|"(null)"|""|"\"\""|"a "|a`,
  );
});

test("a value cannot drive the terminal", () => {
  expect(cellsFor(["\x1b[2Ja", "a\r\nb", "\x9b1m", "a\u202eb"]).join("|")).toBe(
    "\\u001b[2Ja|a\\u000d\\u000ab|\\u009b1m|a\\u202eb",
  );
});

test("one long value is whole, and pads none of 200,000 other rows", () => {
  const rows = [["x".repeat(500), "1"], ...Array(200_000).fill(["a", "2"])];
  const lines = formatTable([{ title: "k" }, { title: "n" }], rows).split("\n");
  expect([lines[2].length, lines[3], lines.length]).toEqual([503, "a  2", 200_004]);
});
