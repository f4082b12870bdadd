// stepgraph-bench [WORKLOAD...]: one JSON line a workload. Without names it runs the table; "shapes" runs the shapes.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>

#include "workload.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

/// Microseconds a run. The clock is read after each batch of runs, since a reading costs a tenth of the fastest run.
double sample(const Run& run, std::size_t& total_runs) {
  const auto began = steady_clock::now();
  std::size_t runs = 0;
  while (steady_clock::now() - began < 400ms) {
    for (const std::size_t end = runs + 1 + runs / 64; runs < end; ++runs) run();
  }
  total_runs += runs;
  return std::chrono::duration<double, std::micro>(steady_clock::now() - began).count() / static_cast<double>(runs);
}

void measure(const Workload& workload) {
  const testing::TempDir folder;
  Run run = workload.prepare(folder / "bench.db");
  std::size_t runs = 0;
  sample(run, runs);
  std::array samples{sample(run, runs), sample(run, runs), sample(run, runs)};
  std::ranges::sort(samples);
  run = nullptr;  // Closing the database moves its log into the file.

  sg::JsonObject row{{"workload", workload.name}, {"us", std::round(samples[1] * 1000) / 1000}};
  if (workload.reports_bytes) row["bytes"] = file_size(folder / "bench.db") / runs;
  rusage own{};
  rusage children{};
  getrusage(RUSAGE_SELF, &own);
  getrusage(RUSAGE_CHILDREN, &children);
  row["peak_kb"] = std::max(own.ru_maxrss, children.ru_maxrss);
  std::cout << sg::dump_json(row) << '\n' << std::flush;
}

/// A process each, so that the peak memory is the workload's own.
bool measure_apart(const Workload& workload) {
  const pid_t child = fork();
  if (child == 0) {
    measure(workload);
    _exit(0);
  }
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

std::vector<Workload> select(std::span<char*> names) {
  std::vector<Workload> known = table_workloads();
  std::ranges::move(agent_workloads(), std::back_inserter(known));
  if (names.empty()) return known;
  const std::vector<Workload> shapes = shape_workloads();
  known.insert(known.end(), shapes.begin(), shapes.end());
  std::vector<Workload> chosen;
  for (const std::string_view name : names) {
    if (name == "shapes") {
      chosen.insert(chosen.end(), shapes.begin(), shapes.end());
    } else if (const auto found = std::ranges::find(known, name, &Workload::name); found != known.end()) {
      chosen.push_back(*found);
    } else {
      std::string message = sg::concat("unknown workload ", sg::quote(name), "; there are: shapes");
      for (const Workload& workload : known) message += ", " + workload.name;
      throw std::invalid_argument(message);
    }
  }
  return chosen;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  return std::ranges::all_of(bench::select({argv + 1, argv + argc}), bench::measure_apart) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
