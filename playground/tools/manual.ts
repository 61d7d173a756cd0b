// Turns the pages of docs/ into the manual inside the playground.
//
// Each page becomes an <article>, of which the script shows the one that the address's fragment is
// in. The tutorial becomes an article for each of its sections, with links from one to the next.
import { posix } from "node:path";
import { Marked, Renderer, type Token, type Tokens } from "marked";
import { filesIn, programOf, readText, splitPrograms } from "./content";

/** These head every page but the tutorial's. The others are reached by their links. */
const MAIN_PAGES = {
  language: "Language",
  builtins: "Builtins and library",
  "from-numpy": "From NumPy",
  data: "Data",
  playground: "Playground",
  api: "HTTP API",
};

const pages = filesIn("docs", ".md").map((file) => file.replace(/\.md$/, ""));

function escapeHtml(text: string): string {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A heading's id is the anchor that GitHub gives it, after the id of its page. */
function idOf(page: string, anchor?: string): string {
  const id = { language: "reference", tutorial: "tutorial" }[page] ?? `page-${page}`;
  return anchor ? `${id}-${anchor}` : id;
}

function anchorOf(heading: string): string {
  return heading
    .toLowerCase()
    .replace(/[^\w -]/g, "")
    .replaceAll(" ", "-");
}

function linkHtml(id: string, label: string, attributes = ""): string {
  return `<a href="#${escapeHtml(id)}" ${attributes}>${label}</a>`;
}

/** A link to a file of the project that is not in the page becomes the file's path. */
function resolvedLink(page: string, href: string, label: string): string {
  if (/^https?:/.test(href)) return `<a href="${escapeHtml(href)}" rel="noreferrer">${label}</a>`;
  const [file, anchor] = href.split("#");
  const path = posix.join("docs", file || `${page}.md`);
  const target = pages.find((name) => path === `docs/${name}.md`);
  if (target) return linkHtml(idOf(target, anchor), label);
  if (path.startsWith("examples")) return linkHtml("examples", label);
  return label.includes(path) ? label : `${label} (<code>${escapeHtml(path)}</code> in the source)`;
}

function exampleHtml(text: string, name: string): string {
  const { source, args } = programOf(text);
  const data = `data-name="${escapeHtml(name)}" data-args="${escapeHtml(JSON.stringify(args))}"`;
  return `<div class="example" ${data}><pre>${escapeHtml(source.trim())}</pre></div>`;
}

function markedFor(page: string): Marked {
  let section = page;
  const renderer = {
    heading(this: Renderer, { tokens, depth, text }: Tokens.Heading) {
      section = anchorOf(text);
      return `<h${depth} id="${idOf(page, section)}">${this.parser.parseInline(tokens)}</h${depth}>`;
    },
    link(this: Renderer, { href, tokens }: Tokens.Link) {
      return resolvedLink(page, href, this.parser.parseInline(tokens));
    },
    table(this: Renderer, table: Tokens.Table) {
      return `<div class="table">${Renderer.prototype.table.call(this, table)}</div>`;
    },
    code: ({ lang, text }: Tokens.Code) =>
      lang === "bagl" &&
      splitPrograms(text)
        .map((program) => exampleHtml(program, section))
        .join(""),
    image: () => "",
    html: ({ text }: Tokens.HTML | Tokens.Tag) => (text.startsWith("<!--") ? "" : escapeHtml(text)),
  };
  return new Marked({ renderer });
}

function pageHtml(page: string): string {
  const links = Object.entries(MAIN_PAGES)
    .filter(([name]) => pages.includes(name))
    .map(([name, label]) =>
      linkHtml(idOf(name), label, name === page ? 'aria-current="page"' : ""),
    );
  const body = markedFor(page).parse(readText(`docs/${page}.md`), { async: false });
  return `<article class="page" id="${idOf(page)}"><nav aria-label="Pages">${links.join("")}</nav>${body}</article>`;
}

/** The first step also holds whatever comes before the first section. */
function tutorialHtml(): string {
  const marked = markedFor("tutorial");
  const steps: { title: string; tokens: Token[] }[] = [{ title: "", tokens: [] }];
  for (const token of marked.lexer(readText("docs/tutorial.md"))) {
    if (token.type === "heading" && token.depth === 2) {
      if (steps.at(-1)!.title) steps.push({ title: "", tokens: [] });
      steps.at(-1)!.title = escapeHtml((token as Tokens.Heading).text.replaceAll("`", ""));
    }
    steps.at(-1)!.tokens.push(token);
  }
  const stepId = (index: number): string => idOf("tutorial", index > 0 ? `step-${index + 1}` : "");
  const articles = steps.map(({ tokens }, at) => {
    const numbers = steps.map(({ title }, index) =>
      linkHtml(
        stepId(index),
        String(index + 1),
        `title="${title}" ${index === at ? 'aria-current="step"' : ""}`,
      ),
    );
    const next = steps[at + 1];
    const onward = [
      at > 0 ? linkHtml(stepId(at - 1), "Back", 'rel="prev"') : "",
      next
        ? linkHtml(stepId(at + 1), `Next: ${next.title}`, 'rel="next"')
        : linkHtml("", "To the playground", 'rel="next"'),
    ];
    return (
      `<article class="page" id="${stepId(at)}"><nav aria-label="Steps">${numbers.join("")}</nav>` +
      `${marked.parser(tokens)}<nav aria-label="Onward">${onward.join("")}</nav></article>`
    );
  });
  return articles.join("");
}

export function manualHtml(): string {
  return pages.map((page) => (page === "tutorial" ? tutorialHtml() : pageHtml(page))).join("");
}
