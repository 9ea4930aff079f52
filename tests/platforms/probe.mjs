// Runs the probe's WebAssembly. Usage: node probe.mjs MODULE REQUEST < INPUT > OUTPUT

import { readFileSync } from "node:fs";
import process from "node:process";

const [file, request] = process.argv.slice(2);
const inputs = { 0: readFileSync(0), 3: new TextEncoder().encode(request) };
const outputs = { 1: process.stdout, 2: process.stderr };
// The module's memory moves when it grows, so no view of it is kept.
const memory = () => new Uint8Array(instance.exports.memory.buffer);

const host = {
  copy_in(stream, start, room) {
    memory().set(inputs[stream].subarray(0, room), start >>> 0);
    return inputs[stream].length;
  },
  copy_out(stream, start, length) {
    outputs[stream].write(memory().slice(start >>> 0, (start >>> 0) + length));
  },
};
const { instance } = await WebAssembly.instantiate(readFileSync(file), { host });
process.exitCode = instance.exports.main(0, 0);
