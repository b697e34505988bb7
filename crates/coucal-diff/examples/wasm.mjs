// Runs the harness's WebAssembly module: node wasm.mjs FILE.wasm. A wrong result traps, which fails the run.
import assert from "node:assert";
import { readFileSync } from "node:fs";

const CASES = 100;
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
assert(instance.exports.coucal_detects_simd128(), "the module was built without SIMD128");
instance.exports.coucal_check(CASES);
console.log(`simd128 agreed with the model on ${CASES} inputs of each target`);
