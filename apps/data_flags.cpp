#include "data_flags.hpp"

#include <algorithm>

namespace frustum {

void DataFlags::Declare(CLI::App& app) {
  app_ = &app;
  app.add_option("--data", data_,
                 "The scenes of the results, if they have moved since frustum infer ran")
      ->type_name("FOLDER");
  AddSourceFlags(app, reading_);
}

DataOverrides DataFlags::Overrides() const {
  const bool has_reading = std::ranges::any_of(app_->get_options(), [](const CLI::Option* flag) {
    return flag->get_group() == "READING SCENES" && flag->count() > 0;
  });
  return {data_, has_reading ? std::optional(reading_) : std::nullopt};
}

}  // namespace frustum
