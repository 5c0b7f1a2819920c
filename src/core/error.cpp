#include "frustum/error.hpp"

#include <fmt/format.h>

namespace frustum {

InputError::InputError(const std::filesystem::path& path, std::string_view cause)
    : Error(fmt::format("{}: {}", path.string(), cause)) {}

InputError::InputError(const std::filesystem::path& path, std::size_t line, std::string_view cause)
    : Error(fmt::format("{}:{}: {}", path.string(), line, cause)) {}

}  // namespace frustum
