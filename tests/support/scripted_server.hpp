#pragma once

#include "../nodes/replies.hpp"
#include "process.hpp"

namespace testing {

/// Pairs of a text and a reply. The last whose text is in the request answers it. "call TOOL ARGUMENTS" calls a tool.
using Script = std::vector<std::pair<std::string, std::string>>;

/// A scripted Chat Completions server, and a folder whose `.env` makes it the model.
struct ScriptedServer {
  ScriptedServer() {
    folder.write(".env", sg::concat("STEPGRAPH_MODEL=ollama:scripted\nOLLAMA_BASE_URL=", server.url(), "/v1\n"));
  }

  void answer(Exchange& exchange) const {
    if (exchange.number == stalls_at) return exchange.stall();
    const auto rule = std::find_if(script.rbegin(), script.rend(),
                                   [&](const auto& pair) { return contains(exchange.request.body, pair.first); });
    if (rule == script.rend()) return exchange.reply(400, "the script has no reply to " + exchange.request.body);
    const std::string& reply = rule->second;
    if (!reply.starts_with("call ")) return exchange.stream(chat_answer(reply));
    const std::size_t space = reply.find(' ', 5);
    const sg::JsonObject call{
        {"index", 0},
        {"function", sg::JsonObject{{"name", reply.substr(5, space - 5)}, {"arguments", reply.substr(space + 1)}}}};
    exchange.stream(as_events(
        {chat_delta(sg::concat(R"({"tool_calls":[)", sg::dump_json(call), "]}"), R"("tool_calls")"), "[DONE]"}));
  }

  TempDir folder;
  Script script;
  int stalls_at = -1;  ///< The request, from 0, that gets no answer.
  MockServer server{[this](Exchange& exchange) { answer(exchange); }};
};

}  // namespace testing
