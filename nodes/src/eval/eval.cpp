#include <boost/crc.hpp>
#include <fstream>
#include <set>
#include <sstream>
#include <stepgraph/detail/typed_text.hpp>

#include "score.hpp"

namespace stepgraph {
namespace {

std::string fingerprint_of(const AnyGraph& graph, const EvalCase& given) {
  const std::string text = concat(graph.name(), ' ', graph.version(), ' ', to_json_text(given));
  boost::crc_32_type crc;
  crc.process_bytes(text.data(), text.size());
  return concat(given.id, ' ', crc.checksum());
}

std::map<std::string, CaseResult> read_progress(const std::filesystem::path& file) {
  std::map<std::string, CaseResult> finished;
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    // A kill may have cut a line short.
    if (const Json result = typed_value(line, {}); result.is_object())
      finished[text_member(result, "fingerprint")] = from_json<CaseResult>(result);
  }
  return finished;
}

EvalReport summarize(const std::string& graph, std::vector<CaseResult> results) {
  EvalReport report{.graph = graph, .cases = std::move(results)};
  std::vector<double> seconds;
  for (const CaseResult& result : report.cases) {
    if (!result.passed) ++report.errors_by_step[result.step];
    report.usage += result.usage;
    report.judge_usage += result.judge_usage;
    seconds.push_back(result.seconds);
  }
  std::ranges::sort(seconds);
  report.pass_rate = static_cast<double>(std::ranges::count_if(report.cases, &CaseResult::passed)) /
                     static_cast<double>(seconds.size());
  report.median_seconds = seconds[seconds.size() / 2];
  report.p95_seconds = seconds[seconds.size() * 95 / 100];
  return report;
}

/// Calls `work` with each index, on several threads, until one of the calls throws.
void in_parallel(std::size_t count, std::size_t threads, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> workers;
  while (workers.size() < std::min(threads, count)) {
    workers.push_back(std::async(std::launch::async, [&] {
      try {
        for (std::size_t index = 0; (index = next++) < count;) work(index);
      } catch (...) {
        next = count;
        throw;
      }
    }));
  }
  for (std::future<void>& worker : workers) worker.get();
}

}  // namespace

std::vector<EvalCase> read_cases(const std::filesystem::path& file, const AnyGraph& graph) {
  const Json schema = graph.input_schema();
  std::istringstream stream(read_text_file(file));
  std::vector<EvalCase> cases;
  int number = 1;
  for (std::string line; std::getline(stream, line); ++number) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    try {
      Json given = parse_json(line);
      if (member(given, "id").is_number()) given.at("id") = dump_json(given.at("id"));
      EvalCase& added = cases.emplace_back(from_json<EvalCase>(given));
      if (added.id.empty()) added.id = std::to_string(number);
      added.input = interpret(added.input, schema, std::filesystem::absolute(file).parent_path(), false);
    } catch (const Error& error) {
      throw Error(Errc::invalid_input, concat(file.string(), ", line ", number, ": ", error.what()));
    }
  }
  return cases;
}

EvalReport evaluate(const AnyGraph& graph, const std::vector<EvalCase>& cases, const EvalOptions& options) {
  if (cases.empty() || options.concurrency < 1)
    throw Error(Errc::invalid_input, "an evaluation needs cases, and a concurrency of at least 1");
  std::set<std::string> ids;
  for (const EvalCase& given : cases) {
    if (!ids.insert(given.id).second)
      throw Error(Errc::invalid_input, concat("two cases have the id ", quote(given.id)));
    detail::check_case(graph, given, options);
  }
  const std::map<std::string, CaseResult> finished = read_progress(options.progress_file);
  std::ofstream progress(options.progress_file, std::ios::app);
  if (!progress && !options.progress_file.empty())
    throw Error(Errc::invalid_input, concat("cannot write ", options.progress_file.string()));

  std::vector<CaseResult> results(cases.size());
  std::mutex mutex;
  std::size_t done = 0;
  in_parallel(cases.size(), options.concurrency, [&](std::size_t index) {
    const std::string fingerprint = fingerprint_of(graph, cases[index]);
    const bool is_known = finished.contains(fingerprint);
    results[index] = is_known ? finished.at(fingerprint) : detail::run_case(graph, cases[index], options);
    results[index].fingerprint = fingerprint;
    const std::lock_guard lock(mutex);
    if (!is_known) progress << '\n' + to_json_text(results[index]) << std::flush;
    if (options.on_progress) options.on_progress(++done, cases.size());
  });
  if (!options.progress_file.empty()) std::filesystem::remove(options.progress_file);
  return summarize(graph.name(), std::move(results));
}

}  // namespace stepgraph
