import { ORDERS, viewWorld } from "./support";

const allTotals = async (world, selection = "") =>
  Object.fromEntries(
    await Promise.all(Object.keys(ORDERS.metrics).map(async (name) => [name, await world.total(name + selection)])),
  );

test("every aggregate follows updates and deletions", async () => {
  const world = viewWorld();
  await world.sendInTurn([
    { order: 1, version: 1, country: "DE", amount: 10, buyer: "ann" },
    { order: 2, version: 1, country: "DE", amount: 99.99, buyer: "bob" },
    { order: 3, version: 1, country: "FR", amount: -0.5, buyer: "ann" },
    { order: 4, version: 1, country: "FR" },
    { order: 1, version: 2, country: "DE", amount: 20.25, buyer: "ann" },
    { order: 2, version: 2, status: "cancelled" },
  ]);
  expect(await allTotals(world)).toEqual({
    orders: "3",
    priced: "2",
    value: "19.75",
    least: "-0.50",
    most: "20.25",
    mean: "9.87500000",
    buyers: "1",
  });
});
