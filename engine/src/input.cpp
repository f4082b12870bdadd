#include "program.hpp"

namespace stepgraph::detail {
namespace {

bool is_input(const GraphSpec& spec, std::size_t field) {
  return spec.input_fields.empty() || std::ranges::find(spec.input_fields, field) != spec.input_fields.end();
}

}  // namespace

Writes parse_update(const Program& program, const Json& fields, bool input_only) {
  const GraphSpec& spec = program.spec;
  std::vector<std::string_view> names;
  for (std::size_t index = 0; index < spec.state->fields.size(); ++index) {
    if (!input_only || is_input(spec, index)) names.push_back(spec.state->fields[index].name);
  }
  try {
    Writes writes;
    for (const auto& entry : read_object(fields, {})) {
      const std::uint16_t index = spec.state->index_of(names[choose(entry.key(), names, "field", {})]);
      const FieldType& field = spec.state->fields[index];
      const JsonObject* wrapper = entry.value().if_object();
      const Json* whole = wrapper != nullptr && wrapper->size() == 1 ? wrapper->if_contains("__overwrite__") : nullptr;
      const bool overwrite = whole != nullptr;
      writes.emplace_back(
          index, overwrite,
          decode(overwrite ? *field.value : *field.write, overwrite ? *whole : entry.value(), {{}, field.name}));
    }
    return writes;
  } catch (const Error& error) {
    throw Error(Errc::invalid_input, concat("graph ", quote(spec.name), " cannot take this ",
                                            input_only ? "input: " : "update: ", error.what()));
  }
}

JsonObject input_schema(const Program& program) {
  const GraphSpec& spec = program.spec;
  JsonObject properties;
  for (std::size_t index = 0; index < spec.state->fields.size(); ++index) {
    const FieldType& field = spec.state->fields[index];
    if (is_input(spec, index)) properties[field.name] = field.write->schema();
  }
  return {{"type", "object"}, {"properties", std::move(properties)}, {"additionalProperties", false}};
}

}  // namespace stepgraph::detail
