import type { Described } from "../../api";
import { MetricView } from "../metric/view";
import { Heading } from "../parts/frames";
import { IngestView } from "./ingest";
import { JobView } from "./job";
import { LimitView } from "./limit";
import { ListView } from "./list";
import type { ViewProps } from "./props";
import { RejectsView } from "./rejects";
import { SendView } from "./send";

export function View(props: ViewProps) {
  return viewAt(props) ?? <Heading name="No such page" description="The metrics file has nothing by this name." />;
}

function viewAt(props: ViewProps) {
  const { catalog, place } = props;
  const named = <T extends Described>(section: string, entries: T[]) =>
    entries.find(({ name }) => place.section === section && place.name === name);

  const metric = named("metrics", catalog.metrics);
  if (metric) return <MetricView {...props} metric={metric} />;
  const list = named("lists", catalog.lists);
  if (list) return <ListView {...props} list={list} />;
  const job = named("jobs", catalog.jobs);
  if (job) return <JobView {...props} job={job} />;
  if (place.section === "ingest") return <IngestView {...props} />;

  if (!catalog.isDev) return undefined;
  if (place.section === "send") return <SendView {...props} />;
  if (place.section === "rejects") return <RejectsView {...props} />;
  const limit = named("limits", catalog.limits);
  return limit && <LimitView limit={limit} />;
}
