// Compiles as it stands. Each test defines MISTAKE as one statement, and expects the first error to explain it.

#include <stepgraph/stepgraph.hpp>

namespace sg = stepgraph;

struct Order {
  int cents = 0;
  bool paid = false;
  sg::Append<std::string> log;
};
BOOST_DESCRIBE_STRUCT(Order, (), (cents, paid, log))

struct Other {
  int n = 0;
};
BOOST_DESCRIBE_STRUCT(Other, (), (n))

struct Partial {
  int kept = 0;
  std::optional<int> forgotten;
};
BOOST_DESCRIBE_STRUCT(Partial, (), (kept))

enum class Unnamed { first };

void mistake([[maybe_unused]] sg::StateGraph<Order>& graph) {
#ifdef MISTAKE
  MISTAKE;
#endif
}
