// remit plugin, version 1. It forwards to remit, and `remit init` overwrites any change to it.
import { execFile } from "node:child_process";

const COMMAND = $command;
const TIMEOUT_SECONDS = $timeout;
const GUARDED_TOOL = new RegExp($tools);

function ask(payload, sessionID) {
  const env = { ...process.env, REMIT_SESSION_ID: sessionID };
  const options = { env, cwd: "/", timeout: TIMEOUT_SECONDS * 1000, killSignal: "SIGKILL" };
  return new Promise((resolve, reject) => {
    const hook = execFile(COMMAND[0], COMMAND.slice(1), options, (error, output) => {
      if (!error) resolve(output);
      else reject(error.killed ? new Error("its hook gave no answer in time") : error);
    });
    hook.stdin.on("error", () => {}); // The exit status tells of it.
    hook.stdin.end(JSON.stringify(payload));
  }).then((output) => JSON.parse(output || "{}"));
}

function unchecked(error) {
  const advice = "Ask the user to run: remit doctor";
  return { refuse: `remit: this call could not be checked: $${error.message.trim()}\n$${advice}` };
}

export const Remit = async ({ directory, worktree }) => {
  const subagents = new Map();
  const starts = new Map();
  const working = new Set();

  function forward(sessionID, payload) {
    const alone = [...working].every((id) => id === sessionID);
    const context = { directory, worktree, alone, ...subagents.get(sessionID) };
    return ask({ ...payload, context }, sessionID).catch(unchecked);
  }

  // A resumed session has no event of its own, so it starts at its first call.
  function start(sessionID, type = "session.resumed") {
    if (!starts.has(sessionID)) {
      const answered = forward(sessionID, { type, properties: { sessionID } });
      starts.set(sessionID, answered);
      answered.then(({ env }) => env || starts.delete(sessionID));
    }
    return starts.get(sessionID);
  }

  return {
    event: async ({ event: { type, properties } }) => {
      if (!type.startsWith("session.")) return;
      const { sessionID, info, status } = properties;
      if (info?.parentID) subagents.set(sessionID, { parentID: info.parentID, agent: info.agent });
      if (status?.type === "busy") working.add(sessionID);
      if (type === "session.created") await start(sessionID, type);
      if (type === "session.compacted") starts.delete(sessionID);
      if (type === "session.idle") {
        working.delete(sessionID);
        await forward(sessionID, { type, properties });
      }
    },

    "tool.execute.before": async (input, output) => {
      if (!GUARDED_TOOL.test(input.tool)) return;
      await start(input.sessionID);
      const { refuse } = await forward(input.sessionID, { input, output });
      if (refuse) throw new Error(refuse);
    },

    "tool.execute.after": async (input, output) => {
      const started = await start(input.sessionID);
      const answer = GUARDED_TOOL.test(input.tool) ? await forward(input.sessionID, { input }) : {};
      const text = [started.tell, answer.tell].filter(Boolean).join("\n");
      if (!text || !output) return;
      delete started.tell;
      // An MCP tool's result is a list of parts.
      if (Array.isArray(output.content)) output.content.push({ type: "text", text });
      else output.output += "\n\n" + text;
    },

    // A terminal that the user opens in OpenCode has no session.
    "shell.env": async ({ sessionID }, output) => {
      if (!sessionID) return;
      const { env } = await start(sessionID);
      Object.assign(output.env, env, { REMIT_SESSION_ID: sessionID });
    },
  };
};
