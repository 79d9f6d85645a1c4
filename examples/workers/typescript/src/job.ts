// One delivery of work: fetch it if need be, claim it if it is unsafe, run it, and report.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

import type { NatsConnection } from "@nats-io/transport-node";

import { request } from "./bus.ts";
import type { Call, Failure, Receipt, Ref, Report, Work } from "./protocol.ts";

const maxResult = 16 << 20;

export interface Tool {
  name: string;
  description: string;
  parameters: object;
  idempotent?: boolean;
  /** It should stop when the signal fires, and must not block the event loop, which carries the heartbeat. */
  run(call: Call, signal: AbortSignal): Promise<string>;
}

/** Some tools under one name, which is what an agent lists. */
export interface Plugin {
  name: string;
  tools: Tool[];
  timeoutSeconds: number;
  retries: number;
}

/** A tool's answer that something is wrong, for the model to read. Any other error means no answer. */
export class ToolError extends Error {}

/** The kernel's final no to a report. */
class Refused extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

const failed = (error: Failure): Report => ({ failed: { error } });

export class Job {
  readonly ref: Ref;
  readonly aborter = new AbortController();
  /** It never rejects. */
  readonly done: Promise<void>;
  private readonly nonce = randomUUID();
  private readonly client: NatsConnection;
  private readonly plugin: Plugin;
  private readonly work: Work;

  constructor(client: NatsConnection, plugin: Plugin, work: Work) {
    this.client = client;
    this.plugin = plugin;
    this.work = work;
    this.ref = { session_id: work.session_id, seq: work.seq, attempt: work.attempt };
    this.done = this.run().catch((error: unknown) => {
      // "closed" is routine: the call is over, or another worker has it.
      const routine = this.aborter.signal.aborted || (error instanceof Refused && error.code === "closed");
      if (!routine) console.error("cannot report:", error);
    });
  }

  private async run(): Promise<void> {
    const report = await this.attempt();
    try {
      await this.ask(report);
    } catch (error) {
      if (!(error instanceof Refused && error.code === "invalid")) throw error;
      await this.ask(failed({ kind: "plugin", message: `its answer cannot be stored: ${error.message}` }));
    }
  }

  private async attempt(): Promise<Report> {
    const call = this.work.tool ?? (await this.ask({ fetch: {} })).work?.tool;
    const tool = this.plugin.tools.find(({ name }) => name === call?.tool);
    if (!call || !tool) {
      return failed({ kind: "unserved", message: "its worker no longer offers the tool", not_run: true });
    }
    if (!(tool.idempotent && call.idempotent)) {
      await this.ask({ claim: true });
      if (call.idempotent && this.work.again) {
        return failed({ kind: "lost", message: "another worker may have run it, and this one holds the tool to be unsafe" });
      }
    }
    this.aborter.signal.throwIfAborted();
    return this.invoke(tool, call);
  }

  private async invoke(tool: Tool, call: Call): Promise<Report> {
    console.error(`running ${tool.name}`);
    const started_at = new Date();
    const answer = (content: string, is_error: boolean): Report => ({
      result: { content, is_error, started_at, ended_at: new Date() },
    });
    const deadline = AbortSignal.timeout(Math.ceil(this.plugin.timeoutSeconds * 1000));
    const signal = AbortSignal.any([this.aborter.signal, deadline]);
    try {
      // The race moves on without a tool that ignores its signal.
      const stopped = once(signal, "abort").then(() => Promise.reject(new Error("stopped")));
      const content = await Promise.race([stopped, tool.run(call, signal)]);
      if (content.length > maxResult) return answer("The tool ran, but its result is larger than the limit of 16 MiB.", true);
      return answer(content, false);
    } catch (error) {
      this.aborter.signal.throwIfAborted();
      if (error instanceof ToolError) return answer(error.message, true);
      if (deadline.aborted) {
        return failed({ kind: "timeout", message: `no answer within ${this.plugin.timeoutSeconds}s`, retryable: true });
      }
      console.error(`${tool.name} broke:`, error);
      return failed({ kind: "plugin", message: String(error).slice(0, 4000) });
    }
  }

  /** Repeats a report until a kernel answers it. */
  private async ask(report: Report): Promise<Receipt> {
    const subject = `reel.from.tool.${this.plugin.name}.${this.work.partition}`;
    for (let patience = 2000; ; ) {
      const reply = await request(this.client, subject, { ...this.ref, nonce: this.nonce, ...report }, patience);
      if (reply === undefined) patience *= 1.25;
      if (reply) {
        const receipt = JSON.parse(reply) as Receipt;
        if (!receipt.error) return receipt;
        if (receipt.error.code !== "unavailable") throw new Refused(receipt.error.code, receipt.error.message);
      }
      await sleep(250, undefined, { signal: this.aborter.signal });
    }
  }
}
