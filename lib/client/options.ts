/** Gives the bearer token for a function's URL, or undefined to send none. It is called for every attempt. */
export type TokenSource = (audience: string) => string | undefined | Promise<string | undefined>;

export interface ConnectionOptions {
  /** Replaces Google ID tokens from Application Default Credentials. */
  token?: TokenSource;
  /** For a whole call: the token, every attempt and the waits between them. */
  timeoutMs?: number;
}
