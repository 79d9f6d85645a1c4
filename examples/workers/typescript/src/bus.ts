// JSON messages of any size over NATS. See "Parts" in docs/worker-protocol.md.

import { randomUUID } from "node:crypto";

import * as nats from "@nats-io/transport-node";

const partHeader = "Reel-Part";
const roomForHeaders = 1024;

/** Connects to $REEL_NATS, and reconnects for as long as the process lives. */
export function connect(): Promise<nats.NatsConnection> {
  const env = process.env;
  const [first, ...others] = env.REEL_NATS ? env.REEL_NATS.split(",").map((url) => new URL(url)) : [];
  if (!first) throw new Error("set REEL_NATS to the URL of a NATS server");
  // The client takes no credentials from a URL.
  const [name, pass] = [first.username, first.password].map(decodeURIComponent);
  return nats.connect({
    servers: [first, ...others].map((url) => url.host),
    user: pass ? name : env.REEL_NATS_USER,
    pass: pass || env.REEL_NATS_PASSWORD,
    token: name && !pass ? name : env.REEL_NATS_TOKEN,
    tls: env.REEL_NATS_CA || first.protocol === "tls:" ? { caFile: env.REEL_NATS_CA } : undefined,
    waitOnFirstConnect: true,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 250,
    pingInterval: 5000,
  });
}

/** Publishes a body, in parts if it does not fit one message. */
export function send(client: nats.NatsConnection, subject: string, body: object, reply?: string): void {
  const data = Buffer.from(JSON.stringify(body));
  const size = Math.min(client.info?.max_payload ?? Infinity, 1 << 20) - roomForHeaders;
  if (data.length <= size) {
    client.publish(subject, data, { reply });
    return;
  }
  const id = randomUUID();
  const count = Math.ceil(data.length / size);
  for (let index = 0; index < count; index++) {
    const headers = nats.headers();
    headers.set(partHeader, `${id} ${index} ${count}`);
    const part = data.subarray(index * size, (index + 1) * size);
    client.publish(subject, part, { headers, reply: index === count - 1 ? reply : undefined });
  }
}

/** Returns the whole reply: "" if nobody listens, and undefined if it does not come in time. */
export async function request(
  client: nats.NatsConnection,
  subject: string,
  body: object,
  milliseconds: number,
): Promise<string | undefined> {
  const inbox = nats.createInbox();
  const replies = client.subscribe(inbox);
  const timer = setTimeout(() => {
    replies.unsubscribe();
  }, milliseconds);
  try {
    send(client, subject, body, inbox);
    // An inbox gets one reply, so its parts need no sorting. If one is lost, the wait times out.
    const parts: Uint8Array[] = [];
    for await (const message of replies) {
      const count = Number(message.headers?.get(partHeader).split(" ")[2] ?? 1);
      if (parts.push(message.data) === count) return Buffer.concat(parts).toString();
    }
    return undefined;
  } finally {
    clearTimeout(timer);
    replies.unsubscribe();
  }
}
