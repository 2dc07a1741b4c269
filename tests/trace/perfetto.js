// Loads a trace into Perfetto's trace processor, in the WebAssembly build that Perfetto's web viewer uses,
// and answers queries. Each query must give one value, which is printed as `NAME: value`.
//
//     node perfetto.js FOLDER_OF_engine_bundle.js TRACE NAME=SQL...
'use strict';
const fs = require('fs');
const path = require('path');
const vm = require('vm');

// ---- As much of protocol buffers as trace_processor.proto needs ----

function varint(value) {
  return value < 128 ? [value] : [value % 128 + 128, ...varint(Math.floor(value / 128))];
}

function field(number, value) {
  if (typeof value === 'number') return Buffer.from([...varint(number * 8), ...varint(value)]);
  return Buffer.concat([Buffer.from([...varint(number * 8 + 2), ...varint(value.length)]), value]);
}

// Gives the last value of each field, for messages of integers and byte strings.
function decode(bytes) {
  const fields = {};
  let at = 0;
  const next = () => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      value += bytes[at] % 128 * scale;
      if (bytes[at++] < 128) return value;
    }
  };
  while (at < bytes.length) {
    const tag = next(), value = next();
    fields[tag >> 3] = tag % 8 === 2 ? bytes.subarray(at, at += value) : value;
  }
  return fields;
}

const APPEND = 1, FINALIZE = 2, QUERY = 3;

// ---- The bundle expects to be a web worker ----

async function start(folder) {
  Object.assign(globalThis, {
    self: globalThis,
    WorkerGlobalScope: class {},
    location: {href: 'worker'},
    XMLHttpRequest: class {
      open(method, name) {
        this.response = fs.readFileSync(path.join(folder, path.basename(name)));
      }
      send() {}
    },
  });
  const bundle = fs.readFileSync(path.join(folder, 'engine_bundle.js'), 'utf8');
  vm.runInThisContext(`(function (process) { ${bundle}\n})`)(undefined);
  await new Promise(setImmediate);

  let replies = [], sequence = 0;
  const port = {postMessage: (bytes) => replies.push(bytes)};
  globalThis.onmessage({data: port});
  return (method, ...fields) => {
    replies = [];
    port.onmessage({data: field(1, Buffer.concat([field(1, sequence++), field(2, method), ...fields]))});
    return decode(decode(Buffer.concat(replies))[1]);
  };
}

function check(error) {
  if (error && error.length) throw new Error(error.toString());
}

async function main([folder, trace, ...queries]) {
  const call = await start(folder);
  check(decode(call(APPEND, field(101, fs.readFileSync(trace)))[201])[2]);
  call(FINALIZE);
  for (const query of queries) {
    const split = query.indexOf('=');
    const sql = `select ifnull(cast((${query.slice(split + 1)}) as text), 'null')`;
    const result = decode(call(QUERY, field(103, field(1, Buffer.from(sql))))[203]);
    check(result[2]);
    console.log(`${query.slice(0, split)}: ${decode(result[3])[5].subarray(0, -1)}`);
  }
}

main(process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exit(1);
});
