#include "wire.hpp"

#include <boost/crc.hpp>

#include "../strict_schema.hpp"

namespace stepgraph::detail {

const Json* own_payload(const Message& message, const WireSettings& settings, Message (*decode)(const Json&)) {
  if (!message.payload || message.payload->provider != settings.provider) return nullptr;
  const Message original = decode(message.payload->content);
  return original.text == message.text && original.tool_calls == message.tool_calls ? &message.payload->content
                                                                                    : nullptr;
}

std::int64_t count_member(const Json& json, std::string_view key) {
  constexpr std::int64_t more_than_any_call = 1'000'000'000;
  const Json& count = member(json, key);
  return count.is_int64() ? std::clamp<std::int64_t>(count.get_int64(), 0, more_than_any_call) : 0;
}

std::string result_text(const Message& result) { return concat(result.is_error ? "Error: " : "", result.text); }

JsonObject output_format(const Json& schema) {
  return {{"name", "output"}, {"schema", schema}, {"strict", is_closed(schema)}};
}

Usage openai_usage(const Json& usage, std::string_view input, std::string_view output) {
  const Json& details = member(usage, concat(input, "_tokens_details"));
  const std::int64_t input_tokens = count_member(usage, concat(input, "_tokens"));
  // Gemini counts its thinking only in the total, and bills it as output.
  const std::int64_t output_tokens =
      std::max(count_member(usage, concat(output, "_tokens")), count_member(usage, "total_tokens") - input_tokens);
  return {.calls = usage.is_object() ? 1 : 0,
          .input_tokens = input_tokens,
          .cached_tokens = count_member(details, "cached_tokens"),
          .cache_write_tokens = count_member(details, "cache_write_tokens"),
          .output_tokens = output_tokens};
}

std::string cache_key(const Prompt& prompt) {
  boost::crc_32_type crc;
  const std::string instructions = prompt.instructions();
  crc.process_bytes(instructions.data(), instructions.size());
  for (const ToolSpec& tool : prompt.tools) crc.process_bytes(tool.name.data(), tool.name.size());
  return concat("stepgraph-", crc.checksum());
}

}  // namespace stepgraph::detail
