"""Imports: what the server reads, and how it follows names and changes from file to file."""

import os
import re
from pathlib import Path
from urllib.parse import unquote, urlparse

from client import ROOT, ServerTest, edited, position, span

SHAPES = "// Of a circle.\nlet area = fn r: float -> 3.0 * r * r\nlet twice = 2.0 * area 1.0\n"


def path_of(uri):
    return Path(unquote(urlparse(uri).path))


class Libraries(ServerTest):
    def save(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def edit(self, name, text):
        return self.open(text, (self.folder / name).as_uri())

    def request_in(self, name, method, text, **params):
        self.edit(name, text.replace("$", ""))
        return self.request("textDocument/" + method, {
            "textDocument": {"uri": (self.folder / name).as_uri()},
            "position": position(text, text.index("$")), **params})

    def ask_in(self, name, method, text, **params):
        return self.request_in(name, method, text, **params)["result"]

    def place(self, location):
        return str(path_of(location["uri"]).relative_to(self.folder)), location["range"]

    def test_a_library_is_a_document(self):
        self.assertEqual(self.edit("shapes.bagl", SHAPES), [])
        for library in ROOT.glob("std/*.bagl"):
            self.assertEqual(self.open(library.read_text(), library.as_uri()), [], library)

    def test_names_of_a_library(self):
        for mark, end in ("", "\n"), ("\ufeff", "\r\n"):
            self.save("lib/shapes.bagl", f"{mark}let /*😀*/ one = 1\n{SHAPES}".replace("\n", end))
            start = 'import "lib/shapes.bagl"\n'
            for use, found in ("$one", span(0, 11, 14)), ("let x = ( in $area", span(2, 4, 8)):
                self.assertEqual(self.place(self.ask_in("a.bagl", "definition", start + use)),
                                 ("lib/shapes.bagl", found))
            self.assertEqual(self.ask_in("a.bagl", "hover", start + "$area")["contents"]["value"],
                             "area : float -> float\n\nOf a circle.")
            help = self.ask_in("a.bagl", "signatureHelp", start + "area($")
            self.assertEqual(help["signatures"][0]["label"], "area(r: float)")
        found = self.ask_in("a.bagl", "definition", 'import "li$b/shapes.bagl"\n1')
        self.assertEqual(self.place(found), ("lib/shapes.bagl", span(0, 0, 0)))

    def test_the_outline_is_of_the_document_alone(self):
        self.open('import "std/stats"\nlet v = [1.0] in v')
        self.assertEqual([symbol["name"] for symbol in self.ask("documentSymbol")], ["v"])

    def test_the_standard_library_can_be_opened(self):
        found = self.ask_at("definition", 'import "std/stats"\n$median [1.0]')
        copy = path_of(found["uri"])
        self.assertTrue(copy.is_relative_to(self.scratch / "cache"))
        self.assertEqual(copy.read_text(), (ROOT / "std/stats.bagl").read_text())
        line = copy.read_text().split("\n")[found["range"]["start"]["line"]]
        self.assertRegex(line, "^let median ")
        refusal = self.request_in("a.bagl", "rename", 'import "std/stats"\n$median', newName="m")
        self.assertIn("standard library", refusal["error"]["message"])

    def test_completion(self):
        standard = {f"std/{path.stem}" for path in ROOT.glob("std/*.bagl")}
        for text in 'import "$', 'import "st$"\n1':
            self.assertEqual(set(self.complete(text)), standard)
        self.assertEqual(self.complete('import "st$"')["std/nn"]["textEdit"],
                         {"range": span(0, 8, 10), "newText": "std/nn"})
        offers = self.complete('import "std/stats"\nlet median = 1 in $')
        self.assertEqual(offers["median"]["detail"], "int")
        self.assertIn("sample variance", offers["variance"]["documentation"]["value"])
        self.assertEqual([name for name in offers if name.startswith("_")], [])

    def test_an_error_in_a_library_is_shown_at_its_import(self):
        self.save("good.bagl", "let one = 1")
        self.save("lib/outer.bagl", 'import "inner.bagl"\nlet two = 2')
        self.save("lib/inner.bagl", "\nlet three = nope")
        [error] = self.edit("a.bagl",
                            'import "good.bagl"\nimport "lib/outer.bagl"\nimport "std/nn"\n1')
        self.assertEqual(error["range"], span(1, 7, 23))
        self.assertRegex(error["message"], r"^In inner\.bagl, line 2: .*nope")
        self.assertEqual(self.place(error["relatedInformation"][0]["location"]),
                         ("lib/inner.bagl", span(1, 12, 16)))

    def test_imports_that_cannot_be_read(self):
        os.mkfifo(self.folder / "pipe")
        self.save("b.bagl", 'import "./a.bagl"\nlet b = 1')
        for name, cause in [("none.bagl", "No such file"), (".", "directory"),
                            ("pipe", "not a regular file"), ("b.bagl", "a.bagl")]:
            [error] = self.edit("a.bagl", f'import "{name}"\nlet a = 1')
            self.assertIn(cause, error["message"])
            self.assertEqual(error["range"]["start"]["line"], 0)
        self.assertIn("saved", self.open('import "b.bagl"\n1', "untitled:1")[0]["message"])

    def test_importers_follow_a_library(self):
        program, library = ((self.folder / name).as_uri() for name in ("a.bagl", "lib.bagl"))
        self.assertEqual(len(self.open('import "lib.bagl"\none + 1', program)), 1)
        self.save("lib.bagl", "let one = 1")
        self.notify("workspace/didChangeWatchedFiles", {"changes": [{"uri": library, "type": 1}]})
        self.assertEqual(self.diagnostics(program), [])
        self.assertEqual(self.open("let one = true", library), [])
        self.assertIn("bool", self.diagnostics(program)[0]["message"])
        self.notify("textDocument/didClose", {"textDocument": {"uri": library}})
        self.assertEqual((self.diagnostics(library), self.diagnostics(program)), ([], []))

    def make_project(self):
        texts = {"lib/shapes.bagl": SHAPES,
                 "a.bagl": 'import "lib/shapes.bagl"\narea 1.0 + (let area = 2.0 in area)',
                 "deep/b.bagl": 'import "../lib/shapes.bagl"\nlet r = 2.0 in area r',
                 "deep/c.bagl": 'import "../lib/shapes.bagl"\nsum([twice])',
                 "other.bagl": "let area = 1 in area",
                 ".hidden/d.bagl": 'import "../lib/shapes.bagl"\narea 1.0'}
        for name, text in texts.items():
            self.save(name, text)
        return texts

    def test_references_are_found_in_files_that_are_not_open(self):
        texts = self.make_project()
        for name in "lib/shapes.bagl", "deep/b.bagl":
            found = self.ask_in(name, "references", texts[name].replace("area", "$area", 1),
                                context={"includeDeclaration": True})
            self.assertCountEqual(map(self.place, found), [
                ("lib/shapes.bagl", span(1, 4, 8)), ("lib/shapes.bagl", span(2, 18, 22)),
                ("a.bagl", span(1, 0, 4)), ("deep/b.bagl", span(1, 15, 19))])

    def test_workspace_folders_come_and_go(self):
        self.make_project()
        root = [{"uri": self.folder.as_uri(), "name": "root"}]
        for added, removed, count in ([], root, 1), (root, [], 3):
            self.notify("workspace/didChangeWorkspaceFolders",
                        {"event": {"added": added, "removed": removed}})
            found = self.ask_in("lib/shapes.bagl", "references", SHAPES.replace("area", "$area", 1))
            self.assertEqual(len(found), count)

    def test_a_rename_reaches_every_importer(self):
        texts = self.make_project()
        changes = self.ask_in("a.bagl", "rename", texts["a.bagl"].replace("area", "$area", 1),
                              newName="disc")["changes"]
        names = {str(path_of(uri).relative_to(self.folder)): changes[uri] for uri in changes}
        self.assertEqual({name: edited(texts[name], edits) for name, edits in names.items()}, {
            name: texts[name].replace("area", "disc", count)
            for name, count in [("lib/shapes.bagl", 2), ("a.bagl", 1), ("deep/b.bagl", 1)]})

    def test_a_rename_that_would_change_an_importer_is_refused(self):
        self.make_project()
        at_area = SHAPES.replace("area", "$area", 1)
        for name, culprit in ("r", "b.bagl"), ("sum", "c.bagl"), ("twice", ".bagl"):
            response = self.request_in("lib/shapes.bagl", "rename", at_area, newName=name)
            self.assertRegex(response["error"]["message"], f"meaning in \\w*{re.escape(culprit)}")
        self.save("e.bagl", 'import "lib/shapes.bagl"\n) area')
        response = self.request_in("lib/shapes.bagl", "rename", at_area, newName="disc")
        self.assertIn("syntax error in e.bagl", response["error"]["message"])
