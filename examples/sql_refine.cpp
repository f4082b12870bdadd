// Reflection on outside feedback: the critic runs the draft on shop.db, and a model looks at the rows.
//   example-sql_refine run sql --task "Revenue by product"

#include <stepgraph/host.hpp>
#include <stepgraph/reflection.hpp>
#include <stepgraph/tools.hpp>
namespace sg = stepgraph;

auto sql(const sg::Config& config) {
  auto critic = [review = sg::model_critic(config.model(), "Its rows answer the task.")](sg::ReflectionState state,
                                                                                         sg::Context& ctx) {
    std::string rows;
    try {
      rows = sg::dump_json(sg::query_sql("shop.db", sg::code_in(state.draft), {}, ctx.stop_token()));
    } catch (const std::runtime_error& error) {
      return sg::Critique{sg::concat(
          error.what(), ". The tables: ", sg::dump_json(sg::query_sql("shop.db", "SELECT sql FROM sqlite_schema")))};
    }
    state.draft += "\nIts rows: " + rows;
    const sg::Critique verdict = review(state, ctx);
    return sg::Critique{sg::concat(rows, '\n', verdict.feedback), verdict.passed};
  };
  return sg::reflection(
      config.model(),
      {.name = "sql", .system = "Reply with one SQLite SELECT on the tables orders and stock.", .critic = critic});
}

int main(int argc, char** argv) { return sg::Host().add(sql).main(argc, argv); }
