#include "folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <stepgraph/detail/engine.hpp>

namespace stepgraph::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t max_text_bytes = 16U << 20U;

[[noreturn]] void fail(const fs::path& path) {
  throw std::runtime_error(
      concat(quote(path.string()), ": ", errno == ELOOP ? "it is a link" : std::generic_category().message(errno)));
}

void check_part(const fs::path& part, const fs::path& whole) {
  if (part.is_absolute() || part.native().starts_with('.') || part.native().find('\0') != std::string::npos)
    throw std::runtime_error(
        concat(quote(whole.string()), " is outside the folder, or hidden; give a relative path with no \"..\""));
}

/// The same open file, for the standard library.
fs::path path_of(const Descriptor& file) { return concat("/proc/self/fd/", file.get()); }

}  // namespace

Descriptor Folder::open_inside(const fs::path& path, bool makes_folders) const {
  Descriptor here(open(root_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (here.get() < 0) fail(".");
  for (const fs::path& part : path) {
    if (part.empty() || part == ".") continue;
    check_part(part, path);
    if (makes_folders) mkdirat(here.get(), part.c_str(), 0777);
    const int next = openat(here.get(), part.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (next < 0) fail(path);
    here = Descriptor(next);
  }
  return here;
}

std::vector<std::string> Folder::list(const std::string& path) const {
  const Descriptor folder = open_inside(path);
  if (!fs::is_directory(path_of(folder))) return {};
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_of(folder))) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && !entry.is_symlink() && valid_utf8(name) == name)
      names.push_back(entry.is_directory() ? name + '/' : name);
  }
  std::ranges::sort(names);
  return names;
}

std::optional<std::string> Folder::read(const std::string& path) const {
  const Descriptor file = open_inside(path);
  if (!fs::is_regular_file(path_of(file)) || fs::file_size(path_of(file)) > max_text_bytes) return std::nullopt;
  std::string text(fs::file_size(path_of(file)), '\0');
  text.resize(static_cast<std::size_t>(
      std::ifstream(path_of(file), std::ios::binary).read(text.data(), std::ssize(text)).gcount()));
  return text.find('\0') == std::string::npos && valid_utf8(text) == text ? std::optional(std::move(text))
                                                                          : std::nullopt;
}

void Folder::write(const std::string& path, std::string_view content) const {
  const fs::path name = fs::path(path).filename();
  for (const fs::path& part : fs::path(path)) {
    if (part != "." || part == name) check_part(part, path);
  }
  const Descriptor folder = open_inside(fs::path(path).parent_path(), true);
  struct stat old{};
  const bool replaces = fstatat(folder.get(), name.c_str(), &old, AT_SYMLINK_NOFOLLOW) == 0;
  if (name.empty() || (replaces && !S_ISREG(old.st_mode)))
    throw std::runtime_error(concat(quote(path), " is a folder or a link"));
  const std::string partial = '.' + random_id();
  const Descriptor file(openat(folder.get(), partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                               replaces ? old.st_mode & 0777U : 0666U));
  if (::write(file.get(), content.data(), content.size()) == std::ssize(content) && fsync(file.get()) == 0 &&
      renameat(folder.get(), partial.c_str(), folder.get(), name.c_str()) == 0)
    return;
  const int cause = errno;
  unlinkat(folder.get(), partial.c_str(), 0);
  errno = cause;
  fail(path);
}

bool Folder::walk(const std::string& path,
                  const std::function<bool(const std::string&, const std::string&)>& visit) const {
  if (const std::optional<std::string> text = read(path)) return visit(path, *text);
  return std::ranges::all_of(list(path), [&](const std::string& name) {
    const std::string inside = (fs::path(path) / name).lexically_normal();
    return faccessat(AT_FDCWD, (root_ / inside).c_str(), R_OK, AT_EACCESS) != 0 || walk(inside, visit);
  });
}

}  // namespace stepgraph::detail
