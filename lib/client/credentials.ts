import { isIPv4 } from "node:net";
import type { IdTokenClient } from "google-auth-library";
import { BigtallyError } from "./error";
import type { TokenSource } from "./options";

/** Who supplies the bearer token for a URL. No token ever crosses a network in the clear. */
export function chooseTokenSource(url: URL, supplied: TokenSource | undefined): TokenSource | undefined {
  if (isLoopback(url)) return supplied;
  if (url.protocol === "https:") return supplied ?? googleIdTokens();
  if (supplied === undefined) return undefined;
  throw new BigtallyError("invalid", `A token is never sent over plain http to ${url.host}. Use an https URL.`);
}

function isLoopback({ hostname }: URL): boolean {
  return hostname === "localhost" || hostname === "[::1]" || (isIPv4(hostname) && hostname.startsWith("127."));
}

/** ID tokens for one audience, from Application Default Credentials. Google's client keeps each until it nears expiry. */
export function googleIdTokens(): TokenSource {
  let client: Promise<IdTokenClient> | undefined;
  // Calls that overlap share one request, or a cold start under load would make hundreds.
  let token: Promise<string | undefined> | undefined;

  async function fetchToken(audience: string): Promise<string | undefined> {
    client ??= import("google-auth-library").then(({ GoogleAuth }) => new GoogleAuth().getIdTokenClient(audience));
    try {
      const headers = await (await client).getRequestHeaders();
      return headers.get("authorization")?.replace("Bearer ", "");
    } catch (error) {
      client = undefined;
      throw error;
    } finally {
      token = undefined;
    }
  }
  return (audience) => (token ??= fetchToken(audience));
}
