// Reading a stream of bytes as lines.

/** Yields arrays of lines, in time linear in the text even where one line is many megabytes. */
export async function* readLineBatches(stream) {
  const reader = stream.pipeThrough(new TextDecoderStream()).getReader();
  let partialLine = "";
  let endedWithCr = false;
  try {
    for (let chunk; !(chunk = await reader.read()).done;) {
      const text = endedWithCr ? chunk.value.replace(/^\n/, "") : chunk.value;
      endedWithCr = chunk.value.endsWith("\r");
      const lines = text.split(/\r\n|\r|\n/);
      lines[0] = partialLine + lines[0];
      partialLine = lines.pop();
      yield lines;
    }
    if (partialLine) yield [partialLine];
  } finally {
    reader.cancel().catch(() => {}); // a stream that has failed cannot be cancelled
  }
}

/** A file's bytes without gzip, or null for the formats that browsers cannot decode: bzip2, xz, lzma and .xlsx. */
export async function openDecompressed(file) {
  const start = String.fromCharCode(...new Uint8Array(await file.slice(0, 5).arrayBuffer()));
  if (["BZh", "\xfd7zXZ", "]\0", "PK\x03\x04"].some((signature) => start.startsWith(signature))) return null;
  return start.startsWith("\x1f\x8b") ? file.stream().pipeThrough(new DecompressionStream("gzip")) : file.stream();
}
