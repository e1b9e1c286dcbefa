const MAX_EXAMPLES = 5;

/** Counts the cases of one kind, and keeps the first few to show. */
export class Examples {
  count = 0;
  private readonly first: string[] = [];

  add(example: string): void {
    if (++this.count <= MAX_EXAMPLES) this.first.push(example);
  }

  /** No lines at all if there was no case. */
  under(heading: string): string[] {
    if (this.count === 0) return [];
    const restCount = this.count - this.first.length;
    const examples = restCount === 0 ? this.first : [...this.first, `and ${restCount.toLocaleString("en")} more`];
    return [`${heading} (${this.count.toLocaleString("en")}):`, ...examples.map((example) => `  ${example}`)];
  }
}
