// @ts-check

const MAX_UNSENT = 200;
const CAPTURE_TIMEOUT_MS = 10_000;
// The turn itself is at fault, so sending it again would not help.
const HOPELESS = [400, 413, 422];

/** Calls Memsteward, and never throws: the chat goes on without it. */
export class Client {
  /** @type {object[]} */
  #unsent = [];
  #sending = Promise.resolve();

  /**
   * @param {string} baseUrl
   * @param {string} apiKey
   * @param {(message: string) => void} warn
   */
  constructor(baseUrl, apiKey, warn) {
    this.url = `${baseUrl.replace(/\/+$/, "")}/api/v1`;
    this.headers = { Authorization: `Bearer ${apiKey}`, "Content-Type": "application/json" };
    this.warn = warn;
  }

  /**
   * @param {object} ask
   * @param {number} timeoutMs
   * @returns {Promise<string | undefined>} the context for the prompt
   */
  async recall(ask, timeoutMs) {
    return (await this.#post("recall", ask, timeoutMs)).answer?.context || undefined;
  }

  /**
   * Turns that could not be sent wait in memory, and go ahead of the next one.
   * @param {object} turn
   */
  capture(turn) {
    if (this.#unsent.length < MAX_UNSENT) this.#unsent.push(turn);
    else this.warn(`a turn was not captured, as ${MAX_UNSENT} are waiting already`);
    return (this.#sending = this.#sending.then(() => this.#sendWaiting()));
  }

  async #sendWaiting() {
    while (this.#unsent.length) {
      const { status, answer } = await this.#post("messages", this.#unsent[0], CAPTURE_TIMEOUT_MS);
      if (!answer && !HOPELESS.includes(status)) return;
      this.#unsent.shift();
    }
  }

  /**
   * @param {string} path
   * @param {object} body
   * @param {number} timeoutMs
   * @returns {Promise<{status: number, answer?: any}>}
   */
  async #post(path, body, timeoutMs) {
    try {
      const response = await fetch(`${this.url}/${path}`, {
        method: "POST",
        headers: this.headers,
        body: JSON.stringify(body),
        redirect: "error",
        signal: AbortSignal.timeout(timeoutMs),
      });
      if (response.ok) return { status: response.status, answer: await response.json() };
      await response.body?.cancel();
      this.warn(`${path} was refused with status ${response.status}`);
      return { status: response.status };
    } catch (error) {
      // Only its name: a message may quote the key or the user's words.
      this.warn(`${path} got no answer (${/** @type {Error} */ (error).name})`);
      return { status: 0 };
    }
  }
}
