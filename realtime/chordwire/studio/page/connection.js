// The one WebSocket: news by topic, and actions with their answers.

/** @import { Topics } from "./messages.js" */
import { toast } from "./dom.js";

const RETRY_MS = 1000;

/** @type {Partial<Topics>} */
export const latest = {};

const news = new EventTarget();
/** @type {Map<number, {resolve: (value: any) => void, reject: (error: Error) => void}>} */
const waiting = new Map();
/** @type {WebSocket | undefined} */
let socket;
let lastId = 0;

/**
 * Call `listener` with each piece of news on `topic`.
 * @template {keyof Topics} Topic
 * @param {Topic} topic
 * @param {(value: Topics[Topic]) => void} listener
 */
export function on(topic, listener) {
  news.addEventListener(topic, () => listener(/** @type {Topics[Topic]} */ (latest[topic])));
}

/**
 * Ask the server to do something. Rejects with its reason.
 * @param {string} action
 * @param {object} [details]
 * @returns {Promise<any>}
 */
export function ask(action, details = {}) {
  return new Promise((resolve, reject) => {
    if (socket?.readyState !== WebSocket.OPEN) throw new Error("The studio has closed");
    waiting.set(++lastId, { resolve, reject });
    socket.send(JSON.stringify({ id: lastId, action, with: details }));
  });
}

/**
 * Like `ask`, but a refusal is shown and goes no further.
 * @param {string} action
 * @param {object} [details]
 */
export function act(action, details) {
  return ask(action, details).catch(toast);
}

/** Connect, and keep trying whenever the connection is lost. */
export function connect() {
  const address = new URL("socket", location.href);
  address.protocol = "ws:";
  socket = new WebSocket(address);
  socket.onopen = () => tell("connected", true);
  socket.onmessage = ({ data }) => {
    const { topic, id, value, error } = JSON.parse(data);
    if (topic) return tell(topic, value);
    if (error === undefined) waiting.get(id)?.resolve(value);
    else waiting.get(id)?.reject(new Error(error));
    waiting.delete(id);
  };
  socket.onclose = () => {
    for (const { reject } of waiting.values()) reject(new Error("The studio has closed"));
    waiting.clear();
    tell("connected", false);
    setTimeout(connect, RETRY_MS);
  };
}

/**
 * @template {keyof Topics} Topic
 * @param {Topic} topic
 * @param {Topics[Topic]} value
 */
function tell(topic, value) {
  latest[topic] = value;
  news.dispatchEvent(new Event(topic));
}
