#include <pthread.h>
#include <sys/random.h>

#include <stepgraph/detail/engine.hpp>
#include <system_error>

namespace stepgraph::detail {
namespace {

constexpr std::string_view id_digits = "0123456789abcdefghjkmnpqrstvwxyz";

void fill_randomly(void* bytes, std::size_t size) {
  if (getentropy(bytes, size) != 0) throw std::system_error(errno, std::generic_category(), "getentropy");
}

}  // namespace

std::string random_id() {
  std::string id(20, '\0');
  fill_randomly(id.data(), id.size());
  for (char& byte : id) byte = id_digits[static_cast<unsigned char>(byte) % id_digits.size()];
  return id;
}

std::string random_item_id() {
  // These need only differ, so each thread counts on from a random start. The child of a fork takes a new one.
  thread_local std::uint64_t last = 0;
  [[maybe_unused]] static const int forks = pthread_atfork(nullptr, nullptr, [] { last = 0; });
  if (last == 0) fill_randomly(&last, sizeof last);
  std::string id(item_id_size, item_id_mark);
  std::uint64_t rest = ++last;
  for (std::size_t place = item_id_size - 1; place > 0; --place, rest /= id_digits.size())
    id[place] = id_digits[rest % id_digits.size()];
  return id;
}

}  // namespace stepgraph::detail
