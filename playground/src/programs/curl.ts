// A request as a command for the shell.
import type { Request } from "../api";
import { isText, jsonBody } from "../backends/body";

function quote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

/** The shell leaves a quoted here-document alone, and does not limit its size as an argument's. */
function hereDocument(text: string, label: string): string {
  const lines = new Set(text.split("\n"));
  let end = label;
  while (lines.has(end)) end += "_";
  return `<<'${end}'\n${text.replace(/\n$/, "")}\n${end}\n`;
}

/** The command names the data files, so it must be run in the folder that has them. */
export function curlCommand(address: URL, request: Request, token?: string): string {
  const { source, args, files } = request;
  const words = ["curl -sS", quote(address.href)];
  if (token) words.push("-H", quote(`Authorization: Bearer ${token}`));
  if (args.every(isText))
    return [...words, "--data-binary @-", hereDocument(jsonBody(request, args), "JSON")].join(" ");
  for (const argument of args) {
    if (isText(argument)) words.push("--form-string", quote(`arg=${argument}`));
    else
      words.push(
        "-F",
        quote(`arg=@"./${argument.name.replace(/["\\]/g, "\\$&").replace(/.*\//s, "")}"`),
      );
  }
  if (files) words.push("--form-string", quote(`files=${JSON.stringify(files)}`));
  return [...words, "-F 'source=<-'", hereDocument(source, "BAGL")].join(" ");
}
