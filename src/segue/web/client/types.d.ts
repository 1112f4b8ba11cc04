// Check the client against these with `npx -p typescript tsc -p src/segue/web/jsconfig.json`.

/** The reply of `POST /v1/calls/token`. */
export interface Ticket {
  session_id: string;
  server_url: string;
  /** Without one, the browser's cookie is the credential. */
  participant_token?: string;
  channel: Channel;
  ice_servers?: RTCIceServer[];
}

export type Channel = "voice" | "text" | "video";
export type Transport = "webrtc" | "websocket";

export interface CallOptions {
  /** Called once, and only when any question about the microphone has been answered. */
  ticket: () => Promise<Ticket>;
  /** Use the microphone and the loudspeaker. Then make the call within a click or a key press. */
  voice?: boolean;
  /** What to try for a spoken call, in order. A typed one always takes the WebSocket. */
  transports?: Transport[] | ((ticket: Ticket) => Transport[]);
}

export type State = "connecting" | "live" | "reconnecting" | "ended";

export interface Ending {
  /** The server's close reason, `hung_up`, or a sentence if the call failed. */
  reason: string;
  failed: boolean;
  /** What `ticket` threw, or an error named `MicrophoneError`. */
  error?: unknown;
}

export interface Message {
  id: string;
  role: "user" | "assistant";
  text: string;
  /** `sending` and `unsent` are for typed messages. `cut` was interrupted or lost in a drop. */
  status: "sending" | "unsent" | "streaming" | "done" | "cut" | "deleted";
}

export interface Tool {
  id: string;
  name: string;
  /** JSON. */
  arguments: string;
  /** `waiting` wants `answerTool`. `running` is on the server, and a call token never sees it. */
  status: "waiting" | "sending" | "running" | "ok" | "error" | "unknown";
  output?: string;
  /** Why it has no result, or why the one that was given was not used. */
  problem?: string;
}

/** An event of the Realtime protocol. */
export interface ProtocolEvent {
  type: string;
  [key: string]: any;
}

export interface CallEvents {
  state: State;
  ended: Ending;
  /** A message that is new or has changed. */
  message: Message;
  /** A tool call that is new or has changed. */
  tool: Tool;
  speaker: "user" | "assistant" | null;
  /** The picture of a video agent, for a muted `<video>`. */
  face: MediaStream | null;
  /** Each event from the server, less audio and the errors that the client has dealt with. */
  event: ProtocolEvent;
}

export type Emit = <K extends keyof CallEvents>(name: K, value: CallEvents[K]) => void;
export type Send = (event: ProtocolEvent) => void;

/** One attempt to carry a call. */
export interface Connection {
  send: Send;
  /** The call has opened: agree on its audio, and begin to send it. */
  start(session: any): void;
  /** Silence the agent at once. */
  interrupt(): void;
  close(): void;
}

export interface ConnectionEvents {
  event(event: ProtocolEvent): void;
  face(stream: MediaStream): void;
  /** The call may still be there to resume. */
  lost(): void;
  ended(ending: Ending): void;
}
