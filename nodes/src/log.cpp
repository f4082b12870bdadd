#include <stepgraph/detail/log.hpp>

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <stepgraph/detail/text.hpp>

namespace stepgraph::detail {
namespace {

std::mutex mutex;
LogLevel threshold = LogLevel::warning;
std::shared_ptr<spdlog::sinks::sink> destination;

}  // namespace

void set_log(LogLevel level, const std::filesystem::path& file) {
  const std::lock_guard lock(mutex);
  destination = file.empty() ? nullptr : std::make_shared<spdlog::sinks::basic_file_sink_st>(file.string());
  threshold = level;
}

void log(LogLevel level, std::string_view message) {
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  const std::lock_guard lock(mutex);
  if (level < threshold) return;
  if (!destination) destination = std::make_shared<spdlog::sinks::stderr_sink_st>();
  const std::string line = one_line(message);
  destination->log({"stepgraph", levels.at(static_cast<std::size_t>(level)), line});
  destination->flush();
}

}  // namespace stepgraph::detail
