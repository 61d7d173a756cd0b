// The Web Worker of the static copy. It answers one request at a time.
import type { Bagl } from "../../wasm/bagl";
import { refusal, type Answer, type Request, type Route } from "../api";
import type { Part } from "./body";

async function serve(route: Route, request: Request, parts: Part[]): Promise<Answer> {
  const { language, source, files } = request;
  if (route === "simplify" || language !== "bagl")
    return refusal("bad_request", "This copy runs Bagl alone. A .uir program needs the service.");
  const { bagl } = (await import(new URL("bagl.mjs", location.href).href)) as { bagl: Bagl };
  if (route === "format") return bagl.format(source);
  const dump = request.dump?.filter((listing) => listing !== "native");
  return bagl[route](source, { files, dump, parts: parts.length > 0 ? parts : undefined });
}

addEventListener("message", ({ data }: MessageEvent<[Route, Request, Part[]]>) => {
  serve(...data).then((answer) => postMessage(answer), reportError);
});
