"""Hover, definition, references, completion, symbols and inlay hints."""

import random
import re

from client import CAPABLE, ROOT, URI, ServerTest, position, span

BUILTINS = re.findall(r'^BUILTIN\(\w+, *"(\w+)"',
                      (ROOT / "compiler/types/builtins.def").read_text(), re.MULTILINE)
VECTOR = "tensor<float>[2]"


class Answers(ServerTest):
    def bindings(self, text):
        return {label: item["detail"] for label, item in self.complete(text).items()
                if "detail" in item and "documentation" not in item}

    def test_hover(self):
        for text, shown in [
            ("let $v = [1.0, 2.0] in v", f"v : {VECTOR}"),
            ("let v = [1.0, 2.0] in v$", f"v : {VECTOR}"),
            ("let i$d = fn x -> x in id 1", "id : 'a -> 'a"),
            ("fn (a, b) -> if a then $b else 1", "b : int"),
            ("let sum = 1 in $sum", "sum : int"),
            ("1 +$ 2", None), ("$nope", None), ("$", None), ("// $sum", None), ('"a $sum"', None),
            ("fn x: $float -> x", None), ("fn x: '$sum -> x", None),
        ]:
            self.assertEqual(self.hover(text), shown, text)

    def test_a_comment_above_a_binding_is_its_documentation(self):
        for end in "\n", "\r\n":
            text = "// Not this.\n\n// Twice `n`,\n  //exactly.\nlet d = fn n -> 2 * n in\n"
            self.assertEqual(self.hover(text.replace("\n", end) + "$d"),
                             "d : int -> int\n\nTwice `n`,\nexactly.")
        self.assertEqual(self.complete("\ufeff// One.\nlet a = 1 in $")["a"]["documentation"],
                         {"kind": "plaintext", "value": "One."})
        self.assertEqual(self.hover("// One.\nlet a = 1 in let $b = 2 in b"), "b : int")
        self.assertEqual(self.hover("let a = 1 in // One.\nlet $b = 2 in b"), "b : int")

    def test_items_of_a_tuple(self):
        start = "let p = (sum = [1.0, 2.0], inner = (b = 0.5, pair = (1, 2))) in\n"
        self.assertEqual(self.hover(start + "p.$sum"), f"sum : {VECTOR}")
        self.assertIsNone(self.hover("($sum = 1)"))
        self.assertEqual(self.bindings(start + "p.$"),
                         {"sum": VECTOR, "inner": "(b: float, pair: (int, int))"})
        for rest in "1.0 + p.inner.$", "let a = p.inner.pa$ in a", "let a = p.inner.$\nlet c = 1":
            self.assertEqual(self.bindings(start + rest), {"b": "float", "pair": "(int, int)"})
        for rest in "p.sum.$", "p.inner.pair.$", "nope.$", "(p).nope.$":
            self.assertEqual(self.complete(start + rest), {}, rest)

    def test_sizes_keep_their_names(self):
        start = "fn m: tensor<float>['rows, 'columns] -> let (t, s) = (transpose(m), sum(m, 0)) in "
        self.assertEqual(self.hover(start + "$t"), "t : tensor<float>['columns, 'rows]")
        self.assertEqual(self.hover(start + "$s"), "s : tensor<float>['columns]")

    def test_every_builtin_has_a_type_and_a_line(self):
        offers = self.complete("$")
        self.assertIn("value_and_grad", BUILTINS)
        for name in BUILTINS:
            kind, line = offers[name]["detail"], offers[name]["documentation"]["value"]
            self.assertEqual(" -> " in kind, name not in ("pi", "inf"))
            self.assertRegex(line, rf"^`{name}.*`: .+\.$")
            self.assertEqual(self.hover(f"${name}(1)"), f"{name} : {kind}\n\n{line}")

    def test_builtin_types_agree_with_the_compiler(self):
        offers = self.complete("$")
        for name in "argmax", "argmin", "fold", "outer", "transpose":
            inferred = self.hover(f"let $f = {name} in f")
            self.assertEqual(*(number_variables(kind) for kind in
                               (inferred, "f : " + offers[name]["detail"])))

    def test_definition_and_references_respect_shadowing(self):
        text = "let x = 1 in\nlet x = $x + x in\nx"
        self.assertEqual(self.ask_at("definition", text), {"uri": URI, "range": span(0, 4, 5)})
        uses = [span(1, 8, 9), span(1, 12, 13)]
        for include, ranges in (False, uses), (True, [span(0, 4, 5)] + uses):
            found = self.ask_at("references", text, context={"includeDeclaration": include})
            self.assertEqual([place["range"] for place in found], ranges)
        self.assertEqual(self.ask_at("definition", "letrec f = fn n -> $f n in 1")["range"],
                         span(0, 7, 8))
        self.assertIsNone(self.ask_at("definition", "$exp(1.0)"))

    def test_completion_follows_scope(self):
        text = "let a = 1 in let f = fn (p, _) -> p in let a = 2.0 in let b = $ in let c = 1 in c"
        self.assertEqual(self.bindings(text), {"a": "float", "f": "('a, 'b) -> 'a"})
        self.assertEqual(self.bindings("let a = 1 in a; $"), {})
        offers = self.complete("let sum = 1 in let near = 2 in $")
        self.assertEqual(offers["sum"]["detail"], "int")
        self.assertEqual(sorted(offers, key=lambda name: offers[name]["sortText"])[:2],
                         ["near", "sum"])
        self.assertEqual(offers["letrec"]["kind"], 14)

    def test_no_completion_outside_code(self):
        for text in "// a$", "/* $ */", "/* a$", '"a$"', '"$', "1.$", "1$", "fn x: 'a$":
            self.assertEqual(self.complete(text), {}, text)
        for text in "// a\n$", "/* a */$", '"a" $', "v1$", "\ufeff$":
            self.assertIn("dot", self.complete(text), text)

    def test_inlay_hints(self):
        self.open(f"let v = [1.0, 2.0] in\nlet n = 1 in let u: {VECTOR} = v in\n"
                  "let f = fn w -> w + v in\nlet p = (v, n) in p")
        whole = {"start": span(0, 0, 0)["start"], "end": span(9, 0, 0)["end"]}
        hints = [(hint["position"]["line"], hint["position"]["character"], hint["label"])
                 for hint in self.ask("inlayHint", range=whole)]
        self.assertEqual(hints[0], (0, 5, f": {VECTOR}"))
        self.assertEqual(hints[-1], (3, 5, f": ({VECTOR}, int)"))
        self.assertNotIn(1, [line for line, _, _ in hints])
        self.assertEqual(len(self.ask("inlayHint", range=span(3, 0, 20))), 1)

    def test_flat_symbols(self):
        self.open("let f = fn x -> x in f")
        self.assertEqual(self.ask("documentSymbol"), [
            {"name": "f", "kind": 12, "location": {"uri": URI, "range": span(0, 0, 17)}}])

    def test_names_survive_type_errors(self):
        text = 'let v = [1.0, 2.0] in let bad = v + "s" + nope in let w = v * 2.0 in $w'
        self.assertEqual(self.hover(text), f"w : {VECTOR}")
        self.assertEqual(set(self.bindings(text)), {"v", "bad", "w"})

    def test_unfinished_expressions(self):
        for rest in ("dot($", "dot(v, $ in b", "1.0 + $\nlet c = 1 in c", "[1.0, (2.0 * $ in b",
                     "if $", "if true then $ in b", "$ in b", "(1 +) in sum($"):
            found = self.bindings("let v = [1.0, 2.0] in\nlet b = " + rest)
            self.assertEqual(found["v"], VECTOR, rest)
            self.assertLessEqual(set(found), {"v", "b"})
        self.assertEqual(self.bindings("fn x: float -> exp($"), {"x": "float"})

    def test_names_survive_syntax_errors(self):
        for line in ("let b = in", "let b = 1 + in", "let b = sum(dot(v, in", "let b = 1",
                     "let b = 1) in", "let b = [1.0, in", "let b = if true in", "let b = fn in",
                     "let b = 4. in", "let b = 1 # 2 in", 'let b = "open', 'let b = "\\q" in',
                     "let", "let b", "let b =", "let b: = 1 in", "let = 1 in", "let exp = 1 in",
                     "let (b, b) = (1, 2) in", "letrec b = in", "letrec b = 1 in",
                     "let b = + in let c = ( in let d = 😀 in", "let b: tensor = v in",
                     "let b: tensor<float = v in", "let f x = x in", "let b = fn x y -> x in",
                     "let b = dot(v,", "let b = sum(", "let b = [1.0,", "let b = v[", "let b = v +",
                     "let b = if", "let b = zeros([2,", "let b = fold(3, v, fn (i, s) ->"):
            with self.subTest(line):
                text = f"let v = [1.0, 2.0] in\n{line}\nlet w = v * 2.0 in\n$w"
                self.assertEqual(self.hover(text), f"w : {VECTOR}")
                self.assertEqual(self.ask_at("definition", text)["range"], span(2, 4, 5))
                self.assertLessEqual(set(self.bindings(text)), set(re.findall(r"\w+", text)))

    def test_a_default_type_is_called_one(self):
        self.assertIn("default type", self.hover("let $square = fn x -> x * x in 1"))
        self.assertNotIn("default type", self.hover("let $square = fn x: int -> x * x in 1"))

    def test_a_broken_value_has_no_made_up_type(self):
        for value in "1 + 2", "1 + 2)", "(1 + 2", "(1 + (2 in", "1 + 2 #":
            text = f"let b = {value}\nlet c = + in\n$b"
            self.assertEqual(self.hover(text), "b : int", value)
        self.assertEqual(self.hover("let b = in $b"), "b : …")

    def test_damaged_examples_give_true_places(self):
        chance = random.Random(1)
        examples = [path.read_text() for path in sorted(ROOT.glob("examples/*.bagl"))]
        for _ in range(150):
            text = chance.choice(examples)
            for _ in range(3):
                at = chance.randrange(len(text))
                text = text[:at] + chance.choice(["", "(", "]", " in ", '"', "😀"]) + text[at + 9:]
            self.open(text)
            for method in "completion", "signatureHelp", "hover", "definition", "references":
                self.ask(method, position=position(text, at))
            for symbol in self.ask("documentSymbol"):
                start = symbol["location"]["range"]["start"]
                line = text.split("\n")[start["line"]].encode("utf-16-le")
                self.assertEqual(line[2 * start["character"]:][:6].decode("utf-16-le"), "let", text)


def number_variables(kind):
    seen = {}
    return re.sub(r"'\w+", lambda match: f"'{seen.setdefault(match[0], len(seen))}", kind)


class CapableClient(ServerTest):
    capabilities = CAPABLE

    def test_markdown(self):
        self.assertEqual(self.ask_at("hover", "let x = 1 in $x"), {
            "contents": {"kind": "markdown", "value": "```bagl\nx : int\n```"},
            "range": span(0, 13, 14)})
        self.assertEqual(self.complete("$")["dot"]["documentation"]["kind"], "markdown")

    def test_nested_symbols(self):
        def outline(symbols):
            return [(each["name"], each["kind"], outline(each["children"])) for each in symbols]

        self.open("let f = fn x -> let y = x + 1 in y in\nlet (a, _, g) = (1, 2, (f, f)) in a")
        symbols = self.ask("documentSymbol")
        self.assertEqual(outline(symbols),
                         [("f", 12, [("y", 13, [])]), ("a", 13, []), ("g", 13, [])])
        self.assertEqual([symbols[0][key] for key in ("detail", "range", "selectionRange")],
                         ["int -> int", span(0, 0, 34), span(0, 4, 5)])

    def test_symbols_nest_only_so_deep(self):
        self.open("let x = " * 900 + "1" + " in x" * 900)
        symbols, depth = self.ask("documentSymbol"), 1
        while len(symbols) == 1:
            symbols, depth = symbols[0]["children"], depth + 1
        self.assertEqual((depth, len(symbols)), (32, 900 - 31))
