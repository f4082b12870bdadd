#pragma once

#include <stepgraph/tool.hpp>

namespace stepgraph {

/// Where untrusted code runs: in bubblewrap, with no network, no variables, and no files but the system's programs and
/// libraries, a scratch /tmp and `folder`.
struct Sandbox {
  std::vector<std::string> interpreter{"python3", "-I"};  ///< From /usr/bin. The code's file is its last argument.
  std::filesystem::path folder{};                         ///< The working folder, /work. Without one it is empty.
  bool writable = false;                                  ///< Whether the code may change `folder`.
  Duration timeout = std::chrono::seconds(20);
  std::size_t memory_bytes = std::size_t{512} << 20U;  ///< Of all its processes together.
  std::size_t file_bytes = std::size_t{64} << 20U;     ///< Of each file, and of /tmp.
  std::size_t output_bytes = std::size_t{64} << 10U;
  int processes = 64;
};

enum class SandboxLimit { none, time, memory, output, processes };
BOOST_DESCRIBE_ENUM(SandboxLimit, none, time, memory, output, processes)

struct CodeResult {
  int exit_code = 0;
  std::string output{};  ///< Standard output and error, as they came.
  SandboxLimit stopped_by = SandboxLimit::none;

  [[nodiscard]] bool ok() const { return exit_code == 0 && stopped_by == SandboxLimit::none; }
  /// The output and, unless it is ok, how it ended.
  [[nodiscard]] std::string report() const;
};
BOOST_DESCRIBE_STRUCT(CodeResult, (), (exit_code, output, stopped_by))

/// Nothing that the code started outlives the call. Throws, having run none of it, if the sandbox does not work, and
/// `Errc::cancelled` if it is told to stop.
[[nodiscard]] CodeResult run_code(const Sandbox& sandbox, std::string_view code, const std::stop_token& stop = {});
/// In a node: it stops with the task, and in a rehearsal its folder is read-only.
[[nodiscard]] CodeResult run_code(Sandbox sandbox, std::string_view code, const Context& context);

/// `run_code`, as a tool.
[[nodiscard]] Tool code_tool(Sandbox sandbox = {});

/// What is in a reply's first code fence, or else all of it.
[[nodiscard]] std::string code_in(std::string_view reply);

}  // namespace stepgraph
