"""Synchronisation, positions and diagnostics."""

import random

from client import ROOT, URI, ServerTest, frame, position, span


class Documents(ServerTest):
    def test_diagnostics_follow_the_text(self):
        [error] = self.open("let v = [1.0, 2.0] in\nv + [1.0]")
        self.assertEqual((error["code"], error["severity"], error["source"], error["range"]),
                         ("dimension-mismatch", 1, "bagl", span(1, 0, 9)))
        self.assertEqual(self.change({"text": "1"}), [])
        self.assertEqual(len(self.change({"text": "(a, b)"})), 2)
        self.notify("textDocument/didClose", {"textDocument": {"uri": URI}})
        self.assertEqual(self.diagnostics(), [])
        self.assertIn("error", self.request("textDocument/documentSymbol",
                                            {"textDocument": {"uri": URI}}))

    def test_notes(self):
        [error] = self.open("[1.0; 2.0]")
        self.assertIn("\nnote: commas", error["message"])
        self.assertEqual([note["location"] for note in error["relatedInformation"]],
                         [{"uri": URI, "range": span(0, 0, 1)}])

    def test_warnings(self):
        [warning] = self.open("fn x: tensor<float>['n, 'd] -> x - broadcast(mean(x, 1), x, 0)")
        self.assertEqual((warning["code"], warning["severity"]), ("size-narrowed", 2))

    def test_documents_are_separate(self):
        self.open("let a = 1 in a")
        self.assertEqual(len(self.open("a", "untitled:1")), 1)
        self.assertEqual([symbol["name"] for symbol in self.ask("documentSymbol")], ["a"])

    def test_examples_are_clean(self):
        examples = list(ROOT.glob("examples/*.bagl"))
        self.assertTrue(examples)
        for example in examples:
            self.assertEqual(self.open(example.read_text()), [], example)

    def test_utf16(self):
        self.assertEqual(self.open('("😀é€", nope)')[0]["range"], span(0, 9, 13))
        self.assertEqual(self.open("1 + 😀")[0]["range"], span(0, 4, 6))
        self.assertEqual(self.open("1 + \0")[0]["range"], span(0, 4, 5))

    def test_lone_surrogates(self):
        for half in "\ud83d", "\ude00", "\ude00\ud83d", "\ud83d\ud83d", "\\\\ud83d":
            [error] = self.open(f'("{half}", nope)')
            self.assertEqual(error["range"], span(0, 5 + len(half), 9 + len(half)), ascii(half))
        for written, units in [(b"\\uD83D\\uDE00", 2), (b"\\uD83D\\uD83D\\uDE00", 3),
                               (b"\xed\xa0\xbd", 1)]:
            self.write(frame(b'{"jsonrpc": "2.0", "method": "textDocument/didOpen", "params": '
                             b'{"textDocument": {"uri": "%s", "text": "/*%s*/nope"}}}'
                             % (URI.encode(), written)))
            self.assertEqual(self.diagnostics()[0]["range"], span(0, 4 + units, 8 + units), written)

    def test_line_ends_and_byte_order_mark(self):
        for end in "\n", "\r\n", "\r":
            for mark in "", "\ufeff":
                found = self.ask_at("references", f"{mark}let x = 1 in{end}{end}/*𝑥*/ $x{end}",
                                    context={"includeDeclaration": True})
                self.assertEqual([place["range"] for place in found],
                                 [span(0, 4 + len(mark), 5 + len(mark)), span(2, 7, 8)])

    def test_positions_past_the_end(self):
        for padding in range(70):
            self.open(" " * padding + "let x = 1 in x\r\n+ 1 + x")
            for line, found in (0, span(0, padding + 13, padding + 14)), (1 << 40, span(1, 6, 7)):
                hover = self.ask("hover", position={"line": line, "character": 1 << 40})
                self.assertEqual(hover["range"], found)

    def test_ranged_changes_apply_in_order(self):
        self.open('let s = "😀" in\r\ns')
        errors = self.change({"range": span(0, 8, 12), "text": "\n[1.0]"},
                             {"range": span(2, 1, 1), "text": " + t"})
        self.assertEqual([error["range"] for error in errors], [span(2, 4, 5)])
        hover = self.ask("hover", position={"line": 2, "character": 0})
        self.assertEqual(hover["contents"]["value"], "s : tensor<float>[1]")

    def test_random_edits_stay_in_step(self):
        chance = random.Random(1)
        pieces = ["😀", "é", "\n", "a", " " * 30]
        text = "/*" + "".join(chance.choices(pieces, k=60)) + "*/ nope"
        self.open(text)
        for _ in range(200):
            start = chance.randint(2, len(text) - 7)
            end = min(start + chance.randint(0, 9), len(text) - 7)
            added = "".join(chance.choices(pieces, k=2))
            [error] = self.change({"text": added, "range": {
                "start": position(text, start), "end": position(text, end)}})
            text = text[:start] + added + text[end:]
            self.assertEqual(error["range"]["start"], position(text, len(text) - 4))

    def test_large_files(self):
        count = 30000
        for separator in "\n", " ":
            lets = "".join(f"let v{i} = w * 2.0 in{separator}" for i in range(count))
            text = f"let w = [1.0] in let broken = in {lets}v2999$9"
            self.assertEqual(self.hover(text), "v29999 : tensor<float>[1]")
            uses = self.ask("references", position={"line": 0, "character": 4})
            self.assertEqual(len(uses), count)
            self.assertEqual(uses[-1]["range"]["start"], position(text, text.rindex("w")))
            self.assertEqual(len(self.ask("documentSymbol")), count + 2)
            offers = self.ask("completion", position=position(text, text.index("$")))
            self.assertTrue(offers["isIncomplete"])
            self.assertEqual({item["label"] for item in offers["items"] if item["label"][0] == "v"},
                             {"v2999", *(f"v2999{n}" for n in range(10)), "value_and_grad"})

    def test_deep_nesting(self):
        self.assertEqual(self.hover("let $x = " + "(" * 990 + "1" + ")" * 990 + " in x"), "x : int")
        self.assertEqual(self.open("(" * 100000)[0]["code"], "too-deep")
