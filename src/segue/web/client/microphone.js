// The microphone, and the audio context that the whole call shares.

/** Both sides of a socket's call use this rate, so the page never resamples. */
export const RATE = 48000;

/** The agent's last words may still be playing when the call ends. */
const LINGER_MS = 2000;

/** @type {Record<string, string>} */
const REFUSALS = {
  NotAllowedError: "The microphone is blocked. Allow it for this site, or use the keyboard.",
  NotFoundError: "No microphone was found. Connect one, or use the keyboard.",
  NotReadableError: "The microphone could not be opened. Another program may be using it.",
};

/** @param {string} message */
const refused = (message) => Object.assign(new Error(message), { name: "MicrophoneError" });

export class Microphone {
  /** It is made within the user's click, or the browser would keep it silent. */
  context = new AudioContext({ sampleRate: RATE });
  /** @type {MediaStreamTrack | null} */
  track = null;
  #analyser = new AnalyserNode(this.context, { fftSize: 1024 });
  /** @type {Promise<AudioWorkletNode> | undefined} */
  #capture;
  #muted = false;
  #closed = false;

  get isOpen() {
    return this.track !== null;
  }

  get level() {
    const samples = new Float32Array(this.#analyser.fftSize);
    this.#analyser.getFloatTimeDomainData(samples);
    return Math.min(1, Math.max(0, ...samples));
  }

  get muted() {
    return this.#muted;
  }

  /** Silence is still sent, so that the caller's turn can end. */
  set muted(muted) {
    this.#muted = muted;
    if (this.track) this.track.enabled = !muted;
  }

  async open() {
    if (!navigator.mediaDevices) {
      throw refused(
        "A browser gives its microphone only to HTTPS or localhost. Start the server with --tls, or use the keyboard.",
      );
    }
    const audio = {
      echoCancellation: true,
      noiseSuppression: true,
      autoGainControl: true,
      channelCount: 1,
    };
    const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
      throw refused(REFUSALS[error.name] ?? error.message);
    });
    const [track] = stream.getAudioTracks();
    if (this.#closed) return track.stop();
    [this.track, track.enabled] = [track, !this.#muted];
    this.context.createMediaStreamSource(stream).connect(this.#analyser);
  }

  /** A node whose port posts each 20 ms as 16-bit samples. */
  capture() {
    const module = new URL("capture.js", import.meta.url);
    return (this.#capture ??= this.context.audioWorklet.addModule(module).then(() => {
      const node = new AudioWorkletNode(this.context, "capture", {
        numberOfOutputs: 0,
        channelCount: 1,
        channelCountMode: "explicit",
      });
      this.#analyser.connect(node);
      return node;
    }));
  }

  close() {
    this.#closed = true;
    this.track?.stop();
    setTimeout(() => this.context.close(), LINGER_MS);
  }
}
