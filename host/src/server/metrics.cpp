#include "metrics.hpp"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <array>

namespace stepgraph::host {

using namespace prometheus;

struct Metrics::Families {
  Gauge& gauge(const char* name, const char* help) {
    return BuildGauge().Name(name).Help(help).Register(registry).Add({});
  }

  Registry registry;
  Family<Counter>& replies =
      BuildCounter().Name("stepgraph_http_requests_total").Help("Answered requests").Register(registry);
  std::array<Counter*, 3> by_class{&replies.Add({{"code", "2xx"}}), &replies.Add({{"code", "4xx"}}),
                                   &replies.Add({{"code", "5xx"}})};
  Family<Histogram>& runs =
      BuildHistogram().Name("stepgraph_run_seconds").Help("Runs that ended on this server").Register(registry);
  Gauge& connections = gauge("stepgraph_connections", "Open connections");
  Gauge& runs_here = gauge("stepgraph_runs_executing", "Queued runs that this server is executing");
  Gauge& runs_queued = gauge("stepgraph_runs_active", "Pending and running runs in the database");
  Gauge& open_requests = gauge("stepgraph_requests_open", "Requests that wait, counted up to 10,000");
};

Metrics::Metrics() : families_(std::make_unique<Families>()) {}
Metrics::~Metrics() = default;

void Metrics::count_reply(int status) { families_->by_class.at(status < 400 ? 0 : status < 500 ? 1 : 2)->Increment(); }

void Metrics::count_run(const std::string& graph, std::string_view status, Duration time) {
  static const Histogram::BucketBoundaries seconds{0.001, 0.01, 0.1, 1, 10, 60, 600};
  families_->runs.Add({{"graph", graph}, {"status", std::string(status)}}, seconds)
      .Observe(std::chrono::duration<double>(time).count());
}

std::string Metrics::text(Load load) {
  families_->connections.Set(static_cast<double>(load.connections));
  families_->runs_here.Set(static_cast<double>(load.runs_here));
  families_->runs_queued.Set(static_cast<double>(load.runs_queued));
  families_->open_requests.Set(static_cast<double>(load.open_requests));
  return TextSerializer().Serialize(families_->registry.Collect());
}

}  // namespace stepgraph::host
