// Segue's client for browsers. The other modules of this folder are not public.

export { Call } from "./call.js";
export { PublicKey } from "./public-key.js";
