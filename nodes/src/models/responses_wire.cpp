// OpenAI's Responses, which its current models need for tools with reasoning.

#include "../strict_schema.hpp"
#include "wire.hpp"

namespace stepgraph::detail {
namespace {

Message decode_output(const Json& output) {
  Message message = assistant("");
  if (!output.is_array()) return message;
  // Commentary on the way to an answer is no part of it.
  const auto is_answer = [](const Json& item) { return member(item, "phase") == "final_answer"; };
  const bool has_answer = std::ranges::any_of(output.get_array(), is_answer);
  for (const Json& item : output.get_array()) {
    if (member(item, "type") == "function_call") {
      message.tool_calls.push_back(
          {text_member(item, "call_id"), text_member(item, "name"), text_member(item, "arguments")});
    } else if (member(item, "type") == "message" && (!has_answer || is_answer(item))) {
      for (const Json& part : list_member(item, "content"))
        message.text += member(part, "type") == "output_text" ? text_member(part, "text") : "";
    }
  }
  return message;
}

Json content_of(const std::string& text, const std::vector<std::string>& images) {
  if (images.empty()) return Json(text);
  JsonArray parts;
  parts.push_back(JsonObject{{"type", "input_text"}, {"text", text}});
  for (const std::string& url : images) parts.push_back(JsonObject{{"type", "input_image"}, {"image_url", url}});
  return parts;
}

void add_assistant(JsonArray& input, const Message& message, const WireSettings& settings) {
  if (const Json* payload = own_payload(message, settings, decode_output); payload != nullptr && payload->is_array()) {
    input.insert(input.end(), payload->get_array().begin(), payload->get_array().end());
    return;
  }
  // Without their ids, items need no reasoning item before them.
  if (!message.text.empty()) input.push_back(JsonObject{{"role", "assistant"}, {"content", message.text}});
  for (const ToolCall& call : message.tool_calls) {
    input.push_back(JsonObject{
        {"type", "function_call"}, {"call_id", call.id}, {"name", call.name}, {"arguments", call.arguments}});
  }
}

WireRequest encode_responses(const Prompt& prompt, const WireSettings& settings, bool stream) {
  JsonObject body{{"model", settings.model}, {"store", false}};
  JsonArray tools;
  for (const ToolSpec& tool : prompt.tools) {
    tools.push_back(JsonObject{{"type", "function"},
                               {"name", tool.name},
                               {"description", tool.description},
                               {"parameters", tool.parameters},
                               {"strict", is_closed(tool.parameters)}});
  }
  if (!tools.empty()) body["tools"] = std::move(tools);
  if (!prompt.instructions().empty()) body["instructions"] = prompt.instructions();
  JsonArray input;
  for (const Message* message : prompt.turns()) {
    if (message->role == Role::assistant) {
      add_assistant(input, *message, settings);
    } else if (message->role == Role::user) {
      input.push_back(JsonObject{{"role", "user"}, {"content", content_of(message->text, message->images)}});
    } else {
      input.push_back(JsonObject{{"type", "function_call_output"},
                                 {"call_id", message->tool_call_id},
                                 {"output", content_of(result_text(*message), message->images)}});
    }
  }
  body["input"] = std::move(input);
  body["max_output_tokens"] = settings.max_tokens;
  if (settings.temperature) body["temperature"] = *settings.temperature;
  if (!settings.effort.empty()) body["reasoning"] = JsonObject{{"effort", settings.effort}};
  if (!prompt.output_schema.is_null()) {
    JsonObject format = output_format(prompt.output_schema);
    format["type"] = "json_schema";
    body["text"] = JsonObject{{"format", std::move(format)}};
  }
  if (settings.native && settings.caching) body["prompt_cache_key"] = cache_key(prompt);
  if (stream) body["stream"] = true;
  return {std::move(body)};
}

class ResponsesAssembler final : public Assembler {
 public:
  std::string add(const Json& event) override {
    const Json& type = member(event, "type");
    if (type == "response.output_item.done") items_.push_back(event.at("item"));
    if (type == "response.completed" || type == "response.incomplete" || type == "response.failed") {
      reply = event.at("response");
      // The finished items are the ones whose encrypted reasoning is whole.
      if (items_.size() >= list_member(reply, "output").size()) reply.as_object()["output"] = std::move(items_);
      ended = true;
    }
    return type == "response.output_text.delta" ? text_member(event, "delta") : "";
  }

 private:
  JsonArray items_;
};

Reply decode_responses(const Json& whole) {
  Reply reply{decode_output(whole.at("output"))};
  reply.message.payload = {.content = whole.at("output")};
  if (const std::string status = text_member(whole, "status"); status != "completed") {
    const std::string reason = text_member(member(whole, "incomplete_details"), "reason");
    reply.ending = reason == "content_filter" ? Ending::refused : Ending::cut_off;
    reply.reason = reason.empty() ? status : reason;
  }
  for (const Json& item : list_member(whole, "output")) {
    for (const Json& part : list_member(item, "content")) {
      if (member(part, "type") != "refusal") continue;
      reply.ending = Ending::refused;
      reply.reason = text_member(part, "refusal");
    }
  }
  reply.usage = openai_usage(member(whole, "usage"), "input", "output");
  return reply;
}

}  // namespace

const Wire responses_wire{"/responses", encode_responses,
                          []() -> std::unique_ptr<Assembler> { return std::make_unique<ResponsesAssembler>(); },
                          decode_responses};

}  // namespace stepgraph::detail
