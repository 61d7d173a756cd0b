// The buttons that hand the program to someone else, as a link or as a command.
import { hasAssertion, type Backend, type Program, type Route } from "../api";
import { isText } from "../backends/body";
import { byId, onClick } from "../dom";
import { copy, explain, toast } from "../notices";
import { curlCommand } from "../programs/curl";
import type { CurrentProgram } from "../programs/current";
import { encodeFragment, TooLarge, type Shared } from "../programs/share";
import { tabStore } from "../storage";
import type { Workspace } from "../workspace/workspace";

/** To run a .uir program that asserts nothing would show nothing. */
export function routeFor({ language, source }: Program): Route {
  return language === "uir" && !hasAssertion(source) ? "simplify" : "run";
}

/** The link is not put in the address bar, where Back would lead to it after later edits. */
async function copyLink(shared: Shared, done: string): Promise<void> {
  try {
    await copy(location.href.replace(/#.*/s, "") + (await encodeFragment(shared)), done);
  } catch (error) {
    if (!(error instanceof TooLarge) || shared.args.every(isText)) return toast(explain(error));
    const args = shared.args.map((argument) => (isText(argument) ? argument : ""));
    await copyLink(
      { ...shared, args },
      "Link copied without the data, which is too large for one.",
    );
  }
}

async function copyCurl(backend: Backend, workspace: Workspace): Promise<void> {
  const { request } = workspace;
  const refused = workspace.refuseArguments();
  if (refused) return toast(refused.message!);
  const token = tabStore.read("token");
  const done = [
    "Command copied.",
    token && "It holds your access token.",
    !request.args.every(isText) && "Run it in the folder that has the data.",
  ];
  const command = curlCommand(backend.address!(routeFor(request)), request, token);
  await copy(command, done.filter(Boolean).join(" "));
}

export function connectSharing(
  backend: Backend,
  workspace: Workspace,
  current: CurrentProgram,
): void {
  onClick("share", () => {
    const { request } = workspace;
    const contents = request.args.every(isText)
      ? "The whole program is"
      : "The program and its data are";
    return copyLink({ ...request, name: current.entry.name }, `Link copied. ${contents} in it.`);
  });
  onClick("curl", () => copyCurl(backend, workspace));
  byId("curl").hidden = !backend.address;
}
