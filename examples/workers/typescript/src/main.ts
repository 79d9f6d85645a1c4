// A worker that keeps notes in a file. docs/workers.md shows how to run it.

import { existsSync } from "node:fs";
import { appendFile, readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";

import { connect } from "./bus.ts";
import { ToolError, type Tool } from "./job.ts";
import { Worker } from "./worker.ts";

const notes = "notes.txt";

const tools: Tool[] = [
  {
    name: "add_note",
    description: "Adds a note.",
    parameters: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
    async run(call) {
      await appendFile(notes, `${call.arguments.text as string}\n`);
      return "noted";
    },
  },
  {
    name: "read_notes",
    description: "Returns all notes.",
    parameters: { type: "object" },
    idempotent: true,
    async run(_, signal) {
      if (!existsSync(notes)) throw new ToolError("there are no notes yet");
      return readFile(notes, { encoding: "utf8", signal });
    },
  },
  {
    name: "wait",
    description: "Waits for some seconds.",
    parameters: { type: "object", properties: { seconds: { type: "number" } }, required: ["seconds"] },
    idempotent: true,
    run: (call, signal) => sleep((call.arguments.seconds as number) * 1000, "waited", { signal }),
  },
];

const timeoutSeconds = Number(process.env.NOTES_TIMEOUT ?? 60);
await new Worker(await connect(), { name: "notes", tools, timeoutSeconds, retries: 2 }).serve();
