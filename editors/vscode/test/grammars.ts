// Runs the grammars on the engine that VS Code uses.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

await oniguruma.loadWASM(readFileSync(new URL(import.meta.resolve("vscode-oniguruma/release/onig.wasm"))));

/** Takes lines in which `«scope text»` says that the text is one token, with a scope that starts so. */
async function check(name: string, lines: string[]): Promise<void> {
  const source = readFileSync(`${import.meta.dirname}/../syntaxes/${name}.tmLanguage.json`, "utf8");
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: () => Promise.resolve(null),
  });
  const grammar = await registry.addGrammar(textmate.parseRawGrammar(source, "grammar.json"));
  const marks = /«(\S+) (.*?)»/g;
  let state = textmate.INITIAL;
  for (const marked of lines) {
    const line = marked.replace(marks, "$2");
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    state = ruleStack;
    for (const { 1: scope = "", 2: text = "", index } of marked.matchAll(marks)) {
      const start = marked.slice(0, index).replace(marks, "$2").length;
      const token = tokens.find(({ endIndex }) => endIndex > start);
      const found = [
        line.slice(token?.startIndex, token?.endIndex),
        token?.scopes.at(-1)?.slice(0, scope.length),
      ];
      assert.deepEqual(found, [text, scope], line);
    }
  }
}

await test("LLVM IR", () =>
  check("llvm", [
    '«storage.type define» «storage.modifier internal» «support.type i64» «entity.name.function @"a;b"»(ptr «variable %p.0») {',
    "«entity.name.label 7»: «comment ; preds = %0»",
    "  %x = «keyword fadd» double «constant.numeric -1.5e+03», «constant.numeric 0x7FF0», «entity.other !dbg» !4",
    "  «keyword.control br» label «entity.name.label %for.end»",
    '«variable @s» = constant [2 x i8] c"a«constant.character \\0A»", section "unclosed',
    "«storage.type declare» void @f()",
  ]));

await test("RTL", () =>
  check("rtl", [
    "«storage.modifier export» «storage.type fn» «entity.name.function f»(«variable data»: «support.type i16x4») -> i32 «storage.modifier zext» {",
    "  «entity.name.label top»:  «entity.other @my.note»(1) «comment // it's»",
    "    «variable x»: i64 := a «keyword.operator %u» b«keyword.operator %»«variable u» + «variable.language %g7»",
    "    x := «entity.name.function zext.i64»(«support.function mem.i8»[p]) «keyword.operator +nsw» «constant.numeric 1.5e-3_f32»",
    "    «keyword.control if» x == «string '\\''» goto «entity.name.label top»",
    "«storage.type data» table = { «support.type f64»(1) }",
  ]));

await test("the stages", () =>
  check("stage", [
    "«entity.name.function gcd»:",
    "\t«keyword.control .cfi_startproc»",
    "\t«keyword brnz,pt» «variable %o1», «entity.name.label .L0_0» «comment ! line 3»",
    "\tsethi «support.function %hi»(x), %g1",
    "    «variable t8»: «support.type i64» = «keyword compare» cc:eq, t4, «constant.numeric 0»",
    "   «constant.numeric 4»  «keyword udivx» «variable v2»:%o0  «comment ; last use»",
  ]));
