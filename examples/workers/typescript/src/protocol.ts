// The messages of docs/worker-protocol.md that a tool worker needs.

export const version = 1;

export interface Ref {
  session_id: string;
  seq: number;
  attempt: number;
}

export interface Call {
  tool: string;
  /** The kernel has checked them against the tool's schema. */
  arguments: Record<string, unknown>;
  key: string;
  session_id: string;
  idempotent?: boolean;
  user?: string;
}

export interface Work extends Ref {
  v: number;
  partition: number;
  again?: boolean;
  tool?: Call;
}

export interface Failure {
  kind: "plugin" | "timeout" | "unserved" | "lost";
  message: string;
  retryable?: boolean;
  not_run?: boolean;
}

export type Report =
  | { claim: true }
  | { fetch: Record<string, never> }
  | { result: { content: string; is_error: boolean; started_at: Date; ended_at: Date } }
  | { failed: { error: Failure } };

export interface Receipt {
  error?: { code: string; message: string };
  work?: Work;
}
