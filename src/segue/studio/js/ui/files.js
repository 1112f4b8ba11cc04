const MAX_TEXT_BYTES = 1_000_000;
/** In base64 it still fits the server's default limit for a request. */
const MAX_PDF_BYTES = 3_000_000;

/** A chosen file as the server takes it: a PDF in base64, and anything else as text. */
export async function upload(file) {
  const { name, size } = file;
  const pdf = /\.pdf$/i.test(name);
  const limit = pdf ? MAX_PDF_BYTES : MAX_TEXT_BYTES;
  if (size > limit) throw new Error(`${name} is larger than the limit of ${limit / 1e6} MB.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (pdf)
    return { name, data: btoa(Array.from(bytes, (each) => String.fromCharCode(each)).join("")) };
  try {
    return { name, text: new TextDecoder("utf-8", { fatal: true }).decode(bytes) };
  } catch {
    throw new Error(`${name} is not UTF-8 text; save the file as UTF-8.`);
  }
}
