#include "image.hpp"

#include <stepgraph/detail/typed_text.hpp>
#include <stepgraph/message.hpp>

#include "../http/route.hpp"

namespace stepgraph {

std::string image_from_file(const std::filesystem::path& file) {
  constexpr std::uintmax_t max_bytes = detail::max_image_base64 / 4 * 3;
  std::error_code unreadable;
  if (const auto size = std::filesystem::file_size(file, unreadable); !unreadable && size > max_bytes) {
    throw Error(Errc::invalid_input, concat(file.string(), " is over the limit of 7.5 MB for an image"));
  }
  const std::string bytes = read_text_file(file);
  const std::string_view type = bytes.starts_with("\x89PNG")                           ? "png"
                                : bytes.starts_with("\xFF\xD8\xFF")                    ? "jpeg"
                                : bytes.starts_with("GIF8")                            ? "gif"
                                : bytes.starts_with("RIFF") && bytes.find("WEBP") == 8 ? "webp"
                                                                                       : "";
  if (type.empty()) throw Error(Errc::invalid_input, concat(file.string(), " is not a PNG, JPEG, GIF or WebP image"));
  return concat("data:image/", type, ";base64,", detail::base64(bytes));
}

}  // namespace stepgraph
