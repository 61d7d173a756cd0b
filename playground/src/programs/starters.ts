// What the editor holds before anything has been typed in a language.
import type { Language, Program } from "../api";

const SOURCES: Record<Language, string> = {
  bagl: `// Bagl checks shapes as you type, and differentiates any function.
// Point at a name to see its type.
let wave = fn t: float -> exp(-0.3 * t) * sin(2.0 * t) in
let times = build([120], fn i -> float(i) / 10.0) in

// grad gives the exact derivative, as another function.
let slope = map(grad wave, times) in

// A vector is drawn as a line, and a matrix as a heat map.
// Change outer to dot below, to see a mistake in shapes caught.
let ripples = outer(slope[:32], slope[:80]) in

(slope = slope, ripples = ripples)
`,
  uir: `# Run checks the assertions. Simplify shortens %out.
%x = param 0 dtype=i32
%digit = mod %x 10
%scaled = mul %digit 4
%back = div %scaled 4
%out = add %back 0

%result = call %out 127
%test = assert %result 7
`,
};

export function starter(language: Language): Program {
  return { language, source: SOURCES[language], args: [] };
}
