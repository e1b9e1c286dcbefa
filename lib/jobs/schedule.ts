import { CronExpressionParser } from "cron-parser";

const from = (schedule: string, timeZone: string, timeMs: number) =>
  CronExpressionParser.parse(schedule, { tz: timeZone, currentDate: new Date(timeMs) });

export const firingAfterMs = (schedule: string, timeZone: string, timeMs: number): number =>
  from(schedule, timeZone, timeMs).next().getTime();

export const firingBeforeMs = (schedule: string, timeZone: string, timeMs: number): number =>
  from(schedule, timeZone, timeMs).prev().getTime();
