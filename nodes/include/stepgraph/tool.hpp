#pragma once

#include <boost/callable_traits/args.hpp>
#include <stepgraph/model.hpp>

namespace stepgraph {

struct ToolResult {
  std::string text{};
  std::vector<std::string> images{};
  bool is_error = false;
};
BOOST_DESCRIBE_STRUCT(ToolResult, (), (text, images, is_error))

struct ToolOptions {
  /// Each call waits for a person, who may edit its arguments.
  bool requires_approval = false;
  /// Running it twice does no harm, as when it only reads. Otherwise a crash inside it leaves it in doubt.
  bool safe_to_repeat = false;
  /// It runs in a rehearsal too, as one that is `safe_to_repeat` does. Otherwise a call fails the rehearsal.
  bool in_rehearsal = false;
  /// What each argument means, for the model, by member name.
  std::map<std::string, std::string> arguments{};
};

struct Tool {
  ToolSpec spec;
  ToolOptions options;
  /// Throws, naming the argument, if a call with these could not run.
  std::function<void(const Json& arguments)> check;
  /// The bare function. The options hold where an agent or `add_tools` calls it, and not where you do.
  std::function<ToolResult(const Json& arguments, Context&)> call;
};

namespace detail {
// What every provider accepts as a tool's name.
inline constexpr std::size_t max_tool_name = 64;
inline bool is_tool_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '-';
}

Tool make_tool(std::string name, std::string description, const ValueType& arguments, ToolOptions options,
               std::function<ToolResult(const Json&, Context&)> call);
}  // namespace detail

/// A tool from a function of a described struct, and optionally a `Context&`. The model must give every member that is
/// not optional. The function returns text, a `ToolResult`, anything storable (sent as JSON) or nothing.
template <class Fn>
[[nodiscard]] Tool tool(std::string name, std::string description, Fn fn, ToolOptions options = {}) {
  static_assert(std::tuple_size_v<boost::callable_traits::args_t<Fn>> > 0,
                "a tool takes a described struct, which may be empty");
  using Arguments = std::remove_cvref_t<std::tuple_element_t<0, boost::callable_traits::args_t<Fn>>>;
  static_assert(detail::Described<Arguments>, "a tool takes a struct described with BOOST_DESCRIBE_STRUCT");
  auto call = [fn = std::move(fn)](const Json& arguments, [[maybe_unused]] Context& context) -> ToolResult {
    const auto run = [&] {
      if constexpr (std::invocable<const Fn&, const Arguments&, Context&>) {
        return fn(from_json<Arguments>(arguments), context);
      } else {
        return fn(from_json<Arguments>(arguments));
      }
    };
    using Returned = decltype(run());
    if constexpr (std::is_void_v<Returned>) {
      return run(), ToolResult{"Done."};
    } else if constexpr (std::is_same_v<Returned, ToolResult>) {
      return run();
    } else if constexpr (std::is_convertible_v<Returned, std::string_view>) {
      return {std::string(run())};
    } else {
      return {to_json_text(run())};
    }
  };
  return detail::make_tool(std::move(name), std::move(description), detail::value_type<Arguments>(), std::move(options),
                           std::move(call));
}

/// For `Prompt::tools`.
[[nodiscard]] std::vector<ToolSpec> specs_of(std::span<const Tool> tools);

/// Tools that are looked up when an agent first needs them, such as an MCP server's.
using ToolSource = std::function<std::vector<Tool>(const std::stop_token&)>;

}  // namespace stepgraph
