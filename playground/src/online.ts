// The entry of the page that bagld serves.
import { parseAnswer, refusal, requestBody } from "./api";
import type { Answer, Request, Route } from "./api";
import { start } from "./app";
import { token } from "./storage";

// Relative to the page, so that it works under any path prefix.
function address(route: Route): URL {
  return new URL(route, location.href);
}

async function post(route: Route, request: Request, signal: AbortSignal): Promise<Answer> {
  const headers = new Headers({ "Content-Type": "application/json" });
  if (token.read()) headers.set("Authorization", `Bearer ${token.read()}`);
  const body = requestBody(request);
  const response = await fetch(address(route), { method: "POST", headers, body, signal });
  if (response.headers.get("Content-Type")?.startsWith("application/json")) {
    const answer = parseAnswer(await response.text());
    if (typeof answer.status === "string") return answer;
  }
  return refusal(
    "unreachable",
    `Something other than Bagl answered, with HTTP ${response.status}.`,
  );
}

async function ask(route: Route, request: Request, signal: AbortSignal): Promise<Answer> {
  try {
    return await post(route, request, signal);
  } catch {
    signal.throwIfAborted();
    return refusal(
      "unreachable",
      "Check your connection and that bagld is running, then try again.",
    );
  }
}

start({ address, ask });
