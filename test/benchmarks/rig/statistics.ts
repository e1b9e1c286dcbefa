export function percentile(values: number[], percent: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.max(0, Math.ceil((percent / 100) * sorted.length) - 1)];
}

/**
 * The median of each figure of each case. The cases take turns, so that a slow spell of the machine falls on all alike.
 */
export async function medians<Case, Figures extends Record<string, number>>(
  cases: Case[],
  runCount: number,
  measure: (item: Case) => Promise<Figures>,
): Promise<Figures[]> {
  const runs: Figures[][] = cases.map(() => []);
  for (let run = 0; run < runCount; run++) {
    for (const [index, item] of cases.entries()) runs[index].push(await measure(item));
  }
  const medianOf = (samples: Figures[], name: string) =>
    percentile(
      samples.map((sample) => sample[name]),
      50,
    );
  return runs.map(
    (samples) => Object.fromEntries(Object.keys(samples[0]).map((name) => [name, medianOf(samples, name)])) as Figures,
  );
}
