// A request as the bytes that are sent.
import type { Argument, Request } from "../api";
import { joinArgs } from "../lists";
import { loadData } from "../programs/data";

/** An argument as a form carries it. Only a file has a name. */
export interface Part {
  name?: string;
  bytes: Uint8Array<ArrayBuffer>;
}

export function isText(argument: Argument): argument is string {
  return typeof argument === "string";
}

/** Rejects with a UserError if the browser no longer has one of the files. */
export function partsOf(args: Argument[]): Promise<Part[]> {
  return Promise.all(
    args.map(async (argument) =>
      isText(argument)
        ? { bytes: new TextEncoder().encode(argument) }
        : { name: argument.name, bytes: await loadData(argument) },
    ),
  );
}

/** Returns one line of JSON. Each of `args` must be one JSON value. */
export function jsonBody({ language, source, files, dump }: Request, args: string[]): string {
  const fields = JSON.stringify({
    source,
    language: language === "bagl" ? undefined : language,
    files,
    dump,
  });
  const array = joinArgs(args).replace(/[\t\r\n]/g, " ");
  return array ? `${fields.slice(0, -1)},"args":${array}}` : fields;
}

/** A request with data goes as a form, so that the service reads the files as they are. */
export async function bodyOf(request: Request): Promise<Blob | FormData> {
  const { source, args, files, dump } = request;
  if (args.every(isText)) return new Blob([jsonBody(request, args)], { type: "application/json" });
  const form = new FormData();
  // As a plain field the source would get CRLF line ends, which would move every span.
  form.append("source", new Blob([source]), "main.bagl");
  for (const { name = "argument.json", bytes } of await partsOf(args))
    form.append("arg", new Blob([bytes]), name);
  if (files) form.append("files", JSON.stringify(files));
  if (dump) form.append("dump", dump.join(","));
  return form;
}
