#include "pricing.hpp"

namespace stepgraph::detail {
namespace {

// Above what the providers add for their own templates, and charge for their largest images.
constexpr std::size_t tokens_per_call = 64;
constexpr std::size_t tokens_per_message = 16;
constexpr std::size_t tokens_for_tools = 1000;
constexpr std::size_t tokens_per_image = 6000;

/// Unless a price is given, what Anthropic bills.
double cache_write_price(const Price& price) { return price.cache_write.value_or(1.25 * price.input.value_or(0)); }

}  // namespace

Usage priced(Usage usage, const Price& price, double rate) {
  if (!price.input || !price.output) {
    usage.unpriced_calls = usage.calls;
    return usage;
  }
  const auto cost = [](std::int64_t tokens, double per_million) {
    return static_cast<double>(tokens) * per_million / 1e6;
  };
  const std::int64_t fresh =
      std::max<std::int64_t>(usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens, 0);
  usage.known_cost =
      rate * (cost(fresh, *price.input) + cost(usage.cached_tokens, price.cached_input.value_or(*price.input)) +
              cost(usage.cache_write_tokens, cache_write_price(price)) + cost(usage.output_tokens, *price.output));
  return usage;
}

std::size_t bytes_of(const Message& message) {
  std::size_t bytes = tokens_per_message + message.text.size() + message.images.size() * tokens_per_image;
  for (const ToolCall& call : message.tool_calls)
    bytes += tokens_per_message + call.id.size() + call.name.size() + call.arguments.size();
  return bytes;
}

Usage worst_case(const Prompt& prompt, const ModelSettings& settings, double rate) {
  std::size_t bytes = tokens_per_call + prompt.instructions().size() + (prompt.tools.empty() ? 0 : tokens_for_tools);
  for (const ToolSpec& tool : prompt.tools) bytes += to_json_text(tool).size();
  if (!prompt.output_schema.is_null()) bytes += tokens_for_tools + dump_json(prompt.output_schema).size();
  for (const Message* message : prompt.turns()) {
    bytes += std::max(bytes_of(*message), message->payload ? dump_json(message->payload->content).size() : 0);
  }
  Price dearest = settings.price;
  if (dearest.input) dearest.input = std::max(*dearest.input, cache_write_price(dearest));
  return priced({.calls = 1,
                 .input_tokens = static_cast<std::int64_t>(bytes),
                 .output_tokens = prompt.max_tokens.value_or(settings.max_tokens),
                 .estimated_calls = 1},
                dearest, rate);
}

}  // namespace stepgraph::detail
