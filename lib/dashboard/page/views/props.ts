import type { Calendar } from "../../../windows/calendar";
import type { Catalog } from "../../api";
import type { Place } from "../place";

export interface ViewProps {
  catalog: Catalog;
  calendar: Calendar;
  place: Place;
}
