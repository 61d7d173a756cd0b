// The Web Worker of the static copy. It answers one request at a time.
import type { Bagl } from "../wasm/bagl";
import { refusal, type Answer, type Request, type Route } from "./api";

const library = import(new URL("bagl.mjs", location.href).href) as Promise<{ bagl: Bagl }>;

async function serve(route: Route, request: Request): Promise<Answer> {
  if (route === "simplify" || request.language !== "bagl")
    return refusal("bad_request", "This copy runs Bagl alone. A .uir program needs the service.");
  const { bagl } = await library;
  return bagl[route](request.source, request);
}

addEventListener("message", ({ data }: MessageEvent<[Route, Request]>) => {
  serve(...data).then((answer) => postMessage(answer), reportError);
});
