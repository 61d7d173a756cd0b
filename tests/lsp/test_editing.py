"""Renaming within one document, formatting, and signature help."""

import re

from client import CAPABLE, ROOT, URI, ServerTest, edited, position, span


class Renaming(ServerTest):
    def rename(self, text, name):
        """The new text, or the refusal's message."""
        self.open(text.replace("$", ""))
        response = self.request("textDocument/rename", {
            "textDocument": {"uri": URI}, "position": position(text, text.index("$")),
            "newName": name})
        if "error" in response:
            return response["error"]["message"]
        return edited(text.replace("$", ""), response["result"]["changes"][URI])

    def test_one_binding_changes(self):
        for text, renamed in [
            ("let x = 1 in let x = $x + x in x // x", "let new = 1 in let x = new + new in x // x"),
            ("letrec $f = fn n -> f n in f", "letrec new = fn n -> new n in new"),
            ('fn (a, b$) -> ("😀b", b)', 'fn (a, new) -> ("😀b", new)'),
            ("let $n = 2 in zeros([n, n + 1])", "let new = 2 in zeros([new, new + 1])"),
            ("let $d = 2 in fn x: tensor<float>[d + 1] -> d",
             "let new = 2 in fn x: tensor<float>[new + 1] -> new"),
            ("let $w = 1 in (w = w).w", "let new = 1 in (w = new).w"),
            ("let $f = fn x -> x * x in (f 1, f 1.0)",
             "let new = fn x -> x * x in (new 1, new 1.0)"),
            ("let f = fn $x -> x * x in (f 1, f 1.0)",
             "let f = fn new -> new * new in (f 1, f 1.0)"),
            ("fn ($i, v) -> v[i:i + 2]", "fn (new, v) -> v[new:new + 2]"),
            ("let $x = 1 in x + true + nope", "let new = 1 in new + true + nope"),
            ("let new = 1 in let $x = new in x", "let new = 1 in let new = new in new"),
            ("\ufefflet $x = 1 in\r\nx", "\ufefflet new = 1 in\r\nnew"),
        ]:
            self.assertEqual(self.rename(text, "new"), renamed)

    def test_a_rename_never_changes_a_meaning(self):
        for text, name in [("let a = 1 in let $b = 2 in a + b", "a"),
                           ("let $a = 1 in let b = 2 in a + b", "b"),
                           ("let $a = fn x -> 1.0 in sum([1.0])", "sum"),
                           ("let $a = 1 in nope", "nope"), ("fn ($a, b) -> 1", "b")]:
            self.assertIn(f"`{name}` already has a meaning", self.rename(text, name), text)
        self.assertEqual(self.rename("let $a = 1 in a", "sum"), "let sum = 1 in sum")

    def test_names_that_cannot_be(self):
        for name in "", "2x", "a b", "a ", "let", "true", "exp", "_", "é", "'a", "a\0", "(a)", None:
            self.assertIn("A name is ASCII", self.rename("let $a = 1 in a", name), name)

    def test_what_cannot_be_renamed(self):
        for text in "$sum([1.0])", "let $_ = 1 in 2", "1 $+ 2":
            self.assertIn("Only a name", self.rename(text, "b"), text)
        self.assertIn("syntax error", self.rename("let $a = 1 in (a + ", "b"))
        self.assertEqual(self.ask_at("prepareRename", "let ab = 1 in a$b"), span(0, 14, 16))

    def test_every_name_of_an_example(self):
        text = (ROOT / "examples/k_means.bagl").read_text()
        for match in re.finditer(r"(?<=\blet )[a-z]\w*", text):
            renamed = self.rename(text[:match.start()] + "$" + text[match.start():], "fresh")
            self.assertEqual(self.open(renamed), [])
            self.assertEqual(renamed.replace("fresh", match[0]), text)
            self.assertGreater(renamed.count("fresh"), 1)


class Formatting(ServerTest):
    def edits(self, text):
        self.open(text)
        return self.ask("formatting", options={"tabSize": 8, "insertSpaces": False})

    def test_only_gaps_are_edited(self):
        self.assertEqual(self.edits("1+ 2\n"), [{"range": span(0, 1, 1), "newText": " "}])
        self.assertEqual(self.edits("1 + true\n"), [])
        self.assertEqual(self.edits(""), [])
        self.assertIsNone(self.edits("1 + ("))

    def test_the_text_keeps_what_is_the_editors(self):
        messy = '\n let a="😀  \ud83d" in  a //  note \n\n\n'
        tidy = 'let a = "😀  \ud83d" in\na  //  note\n'
        for mark in "", "\ufeff":
            for end in "\n", "\r\n":
                text = mark + messy.replace("\n", end)
                self.assertEqual(edited(text, self.edits(text)), mark + tidy.replace("\n", end))

    def test_examples_come_back(self):
        for example in ROOT.glob("examples/*.bagl"):
            tidy = example.read_text()
            messy = re.sub(r"(?m)^ +", "", tidy)
            self.assertEqual(edited(messy, self.edits(messy)), tidy, example)

    def test_more_gaps_than_edits(self):
        text = "1+1;" * 40000
        edits = self.edits(text)
        self.assertEqual(len(edits), 100000)
        self.assertEqual(edited(text, edits), "1 + 1;\n" * 40000)


class Signatures(ServerTest):
    capabilities = CAPABLE

    def help(self, text):
        """The label, with its active parameter in braces."""
        answer = self.ask_at("signatureHelp", text)
        if not answer:
            return None
        [signature] = answer["signatures"]
        label, active = signature["label"], signature["parameters"][answer["activeParameter"]:]
        if not active:
            return label
        start, end = active[0]["label"]
        return f"{label[:start]}{{{label[start:end]}}}{label[end:]}"

    def test_builtins(self):
        for text, shown in [
            ("dot($", "dot({a}, b)"), ("dot([1.0, 2.0], $)", "dot(a, {b})"),
            ("dot([1.0, $], v)", "dot({a}, b)"), ("dot (u, $", "dot(a, {b})"),
            ("dot(exp(v$), v)", "exp({x})"), ("dot(exp(v)$, v)", "dot({a}, b)"),
            ("dot(u, v, $", "dot(a, b)"), ('dot("(,", /* , */ $', "dot(a, {b})"),
            ("1.0 + grad (fn w -> fold(3, w$", "fold(n, {init}, fn (i, state) -> …)"),
            ("fold(3, 0, fn (i, $", "fold(n, init, {fn (i, state) -> …})"),
            ("grad $", "grad {f} x"), ("grad (fn x -> x * $", "grad {f} x"),
            ("grad (fn x -> x) $", "grad f {x}"), ("grad f (1.0, $", "grad f {x}"),
            ("grad(f) $", "grad f {x}"), ("1 + $", None), ("nope($", None), ("$", None),
            ("dot(u, v)$", None), ("dot(u, v) + $", None), ("let sum = 1 in sum($", None),
            ("let sum $", None), ("(" * 5000 + "$", None),
        ]:
            self.assertEqual(self.help(text), shown, text[:50])

    def test_functions_of_the_program(self):
        before = ("let f = fn k: float -> fn (x: tensor<float>['n, 2],\n /* ! */ (y, z)) -> x in\n"
                  "let g = fn p -> fn q -> p in\nfn h: ((int, bool) -> float -> int) ->\n")
        for call, shown in [
            ("f $", "f({k: float}) (x: tensor<float>['n, 2], (y, z))"),
            ("f 1.0 ($", "f(k: float) ({x: tensor<float>['n, 2]}, (y, z))"),
            ("f 1.0 (m, (1, $", "f(k: float) (x: tensor<float>['n, 2], {(y, z)})"),
            ("g (1, $", "g {p} q"), ("g m[0] $", "g p {q}"), ("g 1 2 $", None),
            ("h(1, $", "h(int, {bool})(float)"), ("h(1, true) $", "h(int, bool)({float})"),
        ]:
            self.assertEqual(self.help(before + call), shown, call)

    def test_generic_functions(self):
        before = "let scale = fn (p, k) -> p.w * k in let again = scale in\n"
        self.assertEqual(self.help(before + "scale(p, $"), "scale(p, {k})")
        self.assertRegex(self.help(before + "again(p, $"), r"^again\('\w, \{'\w\}\)$")
        self.assertEqual(self.help(before + "let p = (sum = 1.0) in p.sum($"), None)

    def test_documentation(self):
        answer = self.ask_at("signatureHelp", "// The next.\nlet f = fn n: int -> n + 1 in f($")
        self.assertEqual(answer["signatures"][0]["documentation"],
                         {"kind": "markdown", "value": "```bagl\nint -> int\n```\n\nThe next."})


class PlainSignatures(ServerTest):
    def test_parameters_are_text(self):
        [signature] = self.ask_at("signatureHelp", "outer($")["signatures"]
        self.assertEqual(signature["parameters"], [{"label": "u"}, {"label": "v"}])
