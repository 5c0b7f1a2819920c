#include "propose/kept_boxes.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "formats/yolo/yolo_boxes.hpp"
#include "frustum/error.hpp"
#include "geometry/straightening.hpp"
#include "io/checksum.hpp"
#include "io/files.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kKeptHeading = "# frustum detections ";
constexpr int kKeptVersion = 1;
// It holds the model's stamp.
constexpr const char* kKeptMark = ".frustum-detections";

// A name that broke its line, or that was taken for a comment, would shift the later ones.
std::string AsClassLine(const Category& category) {
  std::string name(category.Title());
  std::ranges::replace_if(name, [](unsigned char letter) { return letter < ' '; }, ' ');
  return Category{std::string(Trimmed(name, "# ")), category.id}.Title();
}

std::string HeadingEnd(std::string_view lines) {
  return fmt::format(", boxes {:08x}\n", Checksum(lines));
}

bool IsAsWritten(std::string_view text) {
  const std::size_t lines = text.find('\n') + 1;
  return text.starts_with(kKeptHeading) &&
         text.substr(0, lines).ends_with(HeadingEnd(text.substr(lines)));
}

InputError EditedByUser(const fs::path& file) {
  return {file,
          "is not as the detector wrote it. To use your own boxes, move their folder elsewhere and "
          "pass it to --boxes. To detect again, remove the file"};
}

}  // namespace

KeptBoxes::KeptBoxes(fs::path folder, std::string model_stamp, std::span<const Category> categories,
                     int rank)
    : folder_(std::move(folder)), ledger_(folder_, rank), model_stamp_(std::move(model_stamp)) {
  for (const Category& category : categories) {
    numbers_.emplace(category.Title(), static_cast<int>(classes_.names.size()));
    classes_.names.emplace(static_cast<int>(classes_.names.size()), AsClassLine(category));
  }
}

bool KeptBoxes::IsOne(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / kKeptMark, ignored);
}

bool KeptBoxes::MayUse(const fs::path& folder) {
  return !fs::exists(folder) || IsOne(folder) ||
         (fs::is_directory(folder) && ListFolder(folder).empty());
}

void KeptBoxes::Prepare(bool afresh) const {
  CreateFolder(folder_);
  const fs::path mark = folder_ / kKeptMark;
  const fs::path class_file = folder_ / "classes.txt";
  const bool is_same_model = fs::exists(mark) && ReadFile(mark, kMaxSettingsBytes) == model_stamp_;
  std::string names;
  for (const auto& [number, name] : classes_.names) names += name + '\n';

  std::vector<fs::path> stale;
  RemoveTemporaries(folder_);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder_)) {
    if (entry.is_directory()) RemoveTemporaries(entry);
    if (!entry.is_regular_file() || entry.path().extension() != ".txt") continue;
    // A person who deletes the boxes leaves the heading, so an empty file is a damaged one.
    FileState state = fs::is_empty(entry) ? FileState::kZeroed : ledger_.StateOf(entry);
    if (state == FileState::kUnknown) {
      const std::string text = ReadFile(entry, kMaxTextBytes);
      if (entry == class_file ? !is_same_model || text == names : IsAsWritten(text)) {
        ledger_.Adopt(entry);
        state = FileState::kAsWritten;
      }
    }
    if (MayHoldWork(state)) throw EditedByUser(entry);
    if (state == FileState::kZeroed || afresh || !is_same_model) stale.push_back(entry);
  }
  for (const fs::path& file : stale) RemoveFile(file);
  ledger_.Tidy();
  WriteFile(mark, model_stamp_);
  Put(class_file, names);
}

bool KeptBoxes::Lacks(const std::string& name) const {
  const std::optional<fs::path> path = PathOf(name);
  return path && ledger_.StateOf(*path) != FileState::kAsWritten;
}

std::optional<std::vector<Detection>> KeptBoxes::Read(const std::string& name, const View& view,
                                                      int first_row) const {
  const Image& image = view.image;
  const std::optional<fs::path> path = PathOf(name);
  if (std::error_code ignored; !path || !fs::is_regular_file(*path, ignored)) return std::nullopt;
  const std::string text = ReadFile(*path, kMaxTextBytes);
  if (!text.starts_with(
          Heading(view, first_row, std::string_view(text).substr(text.find('\n') + 1))))
    return std::nullopt;
  std::vector<Detection> detections;
  for (KittiLabel& label : ReadYoloBoxes(*path, classes_, {.score = YoloScore::kLast})) {
    Box2d& box = label.detection.box;
    box = {box.left * image.width, box.top * image.height, box.right * image.width,
           box.bottom * image.height};
    label.detection.line = 0;
    detections.push_back(std::move(label.detection));
  }
  auto next = detections.begin();
  const auto add_upright = [&](const TextLine& line) {
    if (line.words.size() != 6 || line.words[1] != "upright" || next == detections.end()) return;
    (next++)->upright_box = {line.Number(2, "left"), line.Number(3, "top"), line.Number(4, "right"),
                             line.Number(5, "bottom")};
  };
  ForEachLineOf(text, *path, add_upright, Comments::kVisited);
  return detections;
}

void KeptBoxes::Write(const std::string& name, const View& view, int first_row,
                      std::span<const Detection> detections) const {
  const Image& image = view.image;
  std::string lines;
  for (const Detection& object : detections) {
    const Box2d& box = object.box;
    lines += fmt::format("{} {:.7f} {:.7f} {:.7f} {:.7f} {:.6f}\n", numbers_.at(object.class_name),
                         (box.left + box.right) / 2 / image.width,
                         (box.top + box.bottom) / 2 / image.height, box.Width() / image.width,
                         box.Height() / image.height, object.score);
    if (const std::optional<Box2d>& upright = object.upright_box) {
      lines += fmt::format("# upright {:.3f} {:.3f} {:.3f} {:.3f}\n", upright->left, upright->top,
                           upright->right, upright->bottom);
    }
  }
  if (const std::optional<fs::path> path = PathOf(name))
    Put(*path, Heading(view, first_row, lines) + lines);
}

void KeptBoxes::Put(const fs::path& file, std::string_view text) const {
  if (!ledger_.Write(file, text)) throw Error(EditedByUser(file).what());
}

std::optional<fs::path> KeptBoxes::PathOf(const std::string& name) const {
  const fs::path file = fs::path(name + ".txt").lexically_normal();
  if (name.empty() || file.is_absolute() || *file.begin() == ".." ||
      file.filename() == "classes.txt")
    return std::nullopt;
  return folder_ / file;
}

std::string KeptBoxes::Heading(const View& view, int first_row, std::string_view lines) const {
  const Image image = Straightening(view).Upright(view.image);  // As the model sees it.
  return fmt::format("{}{}: model {}, image {}x{} {:08x}{}{}", kKeptHeading, kKeptVersion,
                     model_stamp_, image.width, image.height, Checksum(BytesOf(image.rgb)),
                     first_row > 0 ? fmt::format(" from row {}", first_row) : "",
                     HeadingEnd(lines));
}

}  // namespace frustum
