import type { DimensionValues } from "../events/fields";
import type { ListAnswer } from "../http/api";
import { Problem } from "../http/problem";
import { jsonResponse, type Route } from "../http/route";
import type { List } from "../lists/list";
import { readList } from "../lists/read";
import type { StoreAccess } from "../store/retry";
import type { Calendar } from "../windows/calendar";
import { checkDimensions, leadingValues } from "./keys";
import { findByName } from "./query";
import { selectorsFromUrl } from "./question";

export function listRoute(lists: readonly List[], calendar: Calendar, access: StoreAccess): Route {
  const listsByName = new Map(lists.map((list) => [list.name, list]));
  return {
    method: "GET",
    path: "/v1/lists/:name",
    async handle({ query }, name) {
      const list = findByName(listsByName, "list", name);
      const entries = await readList(access, list, wholeKey(list, query));
      const items = entries.map(({ timeMs, value }) => ({ time: calendar.format(timeMs), value }));
      return jsonResponse({ items } satisfies ListAnswer);
    },
  };
}

function wholeKey(list: List, query: URLSearchParams): DimensionValues {
  const [selector = new Map<string, null>(), ...others] = selectorsFromUrl(query, []);
  checkDimensions(list, selector.keys());
  if (others.length > 0) throw new Problem(400, "A list is read one key at a time. Give each dimension once.");
  const values = leadingValues(list.by, selector);
  const missing = list.by[values.length];
  if (missing === undefined) return values;
  throw new Problem(400, `${list.name} is kept by ${missing}. Add key.${missing}=VALUE, or null=${missing}.`);
}
