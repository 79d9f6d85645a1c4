// The work loop of a reel tool worker, as docs/worker-protocol.md describes it.

import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

import type { Msg, NatsConnection, Subscription } from "@nats-io/transport-node";

import { send } from "./bus.ts";
import { Job, type Plugin } from "./job.ts";
import { version, type Ref, type Work } from "./protocol.ts";

/** How many seconds a draining worker tries to reach a kernel. */
const lastWords = 20;

const keyOf = (ref: Ref): string => `${ref.session_id} ${ref.seq} ${ref.attempt}`;

/** Waits for a promise, however it ends, but no longer than that. */
async function within(seconds: number, promise: Promise<unknown>): Promise<void> {
  await Promise.race([Promise.allSettled([promise]), sleep(seconds * 1000, undefined, { ref: false })]);
}

export class Worker {
  private readonly id = randomUUID();
  private readonly jobs = new Map<string, Job>();
  private state: "" | "draining" | "gone" = "";
  private readonly client: NatsConnection;
  private readonly plugin: Plugin;

  constructor(client: NatsConnection, plugin: Plugin) {
    this.client = client;
    this.plugin = plugin;
  }

  /** Serves until SIGTERM or Ctrl-C, and then finishes the calls that have started. */
  async serve(): Promise<void> {
    const to = `reel.to.tool.${this.plugin.name}`;
    const stop = new Promise((resolve) => process.once("SIGTERM", resolve).once("SIGINT", resolve));
    this.listen(`${to}.abort`, this.onAbort);
    this.listen("reel.rollcall", this.beat);
    const queue = this.listen(`${to}.work.any`, this.onWork, "workers");
    const heart = setInterval(this.beat, 1000);
    this.beat();
    console.error(`serving ${this.plugin.name}`);
    await Promise.race([stop, this.client.closed()]);
    if (this.client.isClosed()) throw new Error("NATS closed the connection", { cause: await this.client.closed() });

    this.state = "draining";
    this.beat();
    await within(1, queue.drain());
    await within(this.plugin.timeoutSeconds + lastWords, Promise.all([...this.jobs.values()].map((job) => job.done)));
    clearInterval(heart);
    this.state = "gone";
    this.beat();
    await within(1, this.client.flush());
    await this.client.close();
  }

  private listen(subject: string, handle: (message: Msg) => void, queue?: string): Subscription {
    return this.client.subscribe(subject, {
      queue,
      callback: (error, message) => {
        if (error) console.error(`cannot listen on ${subject}:`, error);
        else handle(message);
      },
    });
  }

  private readonly onWork = (message: Msg): void => {
    const work = message.json<Work>();
    const key = keyOf(work);
    if (work.v !== version) {
      console.error(`cannot read work of protocol version ${work.v}`);
    } else if (!this.jobs.has(key)) {
      const job = new Job(this.client, this.plugin, work);
      this.jobs.set(key, job);
      void job.done.then(() => this.jobs.delete(key));
    }
  };

  private readonly onAbort = (message: Msg): void => {
    const job = this.jobs.get(keyOf(message.json<Ref>()));
    if (job) {
      job.aborter.abort();
      console.error("aborted a call");
    }
  };

  private readonly beat = (): void => {
    const { name, tools, timeoutSeconds, retries } = this.plugin;
    send(this.client, `reel.from.tool.${name}.beat`, {
      v: version,
      worker: this.id,
      host: hostname(),
      use: name,
      version: "1",
      timeout: `${timeoutSeconds}s`,
      retries,
      tools: tools.map(({ name, description, parameters, idempotent }) => ({ name, description, parameters, idempotent })),
      state: this.state,
      running: [...this.jobs.values()].map((job) => job.ref),
    });
  };
}
