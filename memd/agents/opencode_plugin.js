// memd's plugin for opencode. `memd connect` writes this file, and `memd disconnect` removes it.
// It words opencode's events as Claude Code's, and adds the hook's answer to the conversation.
import { exec } from "node:child_process"

const HOOK = "memd hook opencode"
const TOOLS = ["bash", "read", "edit", "multiedit", "write", "apply_patch"]

function runHook(payload) {
  return new Promise((resolve) => {
    const hook = exec(HOOK, { timeout: 5000 }, (_error, answer) => resolve(answer))
    hook.stdin.on("error", () => {}) // the hook has given up, or is gone
    hook.stdin.end(JSON.stringify(payload))
  })
}

export const MemdPlugin = async ({ client, directory }) => {
  const unstarted = new Set()
  const replies = new Map()

  async function tell(name, id, fields = {}) {
    try {
      const parent = (await client.session.get({ path: { id } })).data.parentID
      const who = parent ? { session_id: parent, agent_id: id } : { session_id: id }
      const answer = await runHook({ hook_event_name: name, cwd: directory, ...who, ...fields })
      return answer ? JSON.parse(answer).hookSpecificOutput.additionalContext : ""
    } catch {
      return "" // an error here would end the agent's turn
    }
  }

  // opencode names no fork's parent, but it copies the parts that memd has marked there.
  async function origin(id) {
    const messages = await client.session.messages({ path: { id } }).catch(() => ({}))
    const parts = (messages.data ?? []).flatMap((message) => message.parts)
    const parent = parts.findLast((part) => part.metadata?.memd)?.metadata.memd.session
    return parent ? { source: "fork", forked_from: parent } : { source: "startup" }
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => part.text).join("\n")
      const contexts = []
      // Not when the session is created: opencode does not wait for `event`.
      if (unstarted.delete(sessionID)) {
        contexts.push(await tell("SessionStart", sessionID, await origin(sessionID)))
      }
      if (prompt) contexts.push(await tell("UserPromptSubmit", sessionID, { prompt }))
      const text = contexts.filter(Boolean).join("\n\n")
      if (text) {
        const id = `${parts.at(-1).id}-memd` // parts are ordered by id
        const mark = { synthetic: true, metadata: { memd: { session: sessionID } } }
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, ...mark })
      }
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (!TOOLS.includes(tool) || !result) return
      const { exit, diff } = result.metadata ?? {}
      const context = await tell("PostToolUse", sessionID, {
        tool_name: tool,
        tool_input: args,
        tool_response: { output: result.output, exit_code: exit, diff },
      })
      if (context) result.output += `\n\n${context}`
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      replies.set(sessionID, text)
    },

    event: async ({ event: { type, properties } }) => {
      const id = properties?.sessionID
      if (type === "session.created" && !properties.info.parentID) {
        unstarted.add(properties.info.id)
      } else if (type === "session.compacted") {
        await tell("PreCompact", id)
      } else if (type === "session.idle" && replies.has(id)) {
        const reply = replies.get(id)
        replies.delete(id)
        await tell("Stop", id, { last_assistant_message: reply })
      }
    },
  }
}
