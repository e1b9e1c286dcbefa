import RULES from "./rules.json";
import { simulate } from "./run";

/** The run ends at its first failure, which for most rules comes within a hundred. */
const MOST_SCHEDULES = 10_000;

export function testWithout(rules: string[]): void {
  test.each(rules)("without the rule %s, a check fails and says how to replay it", (rule) => {
    const { scenario } = RULES[rule];
    const { status, stderr } = simulate(["--scenario", scenario, "--count", MOST_SCHEDULES], { WITHOUT: rule });
    expect(stderr).toMatch(/^AssertionError/);
    expect(stderr).toMatch(new RegExp(`npm run simulate -- --scenario ${scenario} --seed \\d+ --count 1 --trace`));
    expect(status).toBe(1);
  });
}
