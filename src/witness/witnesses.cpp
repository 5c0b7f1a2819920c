#include "witness/witnesses.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <tbb/collaborative_call_once.h>

#include "core/ordered_map.hpp"
#include "core/spread.hpp"
#include "frustum/error.hpp"
#include "io/checksum.hpp"

namespace frustum::witness {
namespace {

double Travel(std::span<const TimedFrame> frames) {
  double metres = 0;
  for (std::size_t k = 1; k < frames.size(); ++k) {
    const auto& from = frames[k - 1].moment.world_from_lidar;
    const auto& to = frames[k].moment.world_from_lidar;
    if (from && to) metres += (to->translation() - from->translation()).norm();
  }
  return metres;
}

}  // namespace

struct Witnesses::Hearing {
  tbb::collaborative_once_flag once;
  HeardStretch heard;
};

struct Witnesses::Entry {
  std::vector<TimedFrame> frames;
  std::once_flag is_stamped{};
  std::uint32_t stamp = 0;
  std::shared_ptr<Hearing> hearing{};
  std::size_t taken = 0;  // How many frames have had their boxes.
};

Witnesses::Witnesses(Means means, std::span<const Sequence> sequences) : means_(std::move(means)) {
  for (std::vector<TimedFrame>& frames : CutIntoStretches(sequences)) {
    for (std::size_t k = 0; k < frames.size(); ++k) places_[frames[k].id] = {entries_.size(), k};
    entries_.push_back(std::make_unique<Entry>(std::move(frames)));
  }
}

Witnesses::~Witnesses() = default;

std::string Witnesses::Stamp(const std::string& id) const {
  Entry& entry = *entries_[places_.at(id).first];
  std::call_once(entry.is_stamped, [&] {
    for (const TimedFrame& frame : entry.frames) {
      entry.stamp = Checksum(fmt::format("{} {}", frame.id, frame.moment.seconds), entry.stamp);
      try {
        entry.stamp =
            Checksum(means_.source.Stamp(frame.id) + means_.detector.Stamp(frame.id), entry.stamp);
      } catch (const InputError&) {
        continue;  // Labelling the frame will name the fault.
      }
    }
  });
  return fmt::format("{} {:08x}", means_.pace, entry.stamp);
}

// Which of a stretch's images are searched is not known before it is heard.
bool Witnesses::LacksFiles(const std::string& id) const {
  const bool searches_all = means_.pace == 0 || entries_[places_.at(id).first]->frames.size() == 1;
  return searches_all && means_.detector.LacksFiles(id);
}

// Threads that ask for a stretch while it is being heard help with that.
std::shared_ptr<const HeardStretch> Witnesses::Hear(std::size_t stretch) const {
  Entry& entry = *entries_[stretch];
  std::shared_ptr<Hearing> hearing;
  {
    const std::scoped_lock lock(mutex_);
    if (!entry.hearing) entry.hearing = std::make_shared<Hearing>();
    hearing = entry.hearing;
  }
  tbb::collaborative_call_once(hearing->once,
                               [&] { hearing->heard = HearStretch(entry.frames, means_); });
  return {hearing, &hearing->heard};
}

Boxes3d Witnesses::Detect3d(const std::string& id) const {
  const auto [stretch, place] = places_.at(id);
  const std::shared_ptr<const HeardStretch> heard = Hear(stretch);
  {
    const std::scoped_lock lock(mutex_);
    Entry& entry = *entries_[stretch];
    if (++entry.taken == entry.frames.size()) entry.hearing.reset();
  }
  const StretchFrame& frame = heard->stretch.frames[place];
  if (frame.fault) std::rethrow_exception(frame.fault);
  return frame.proposals;
}

std::vector<std::string> Witnesses::BrokenImages(const std::string& id) const {
  const auto [stretch, place] = places_.at(id);
  return Hear(stretch)->stretch.frames[place].broken_images;
}

std::string Witnesses::GroupOf(const std::string& id) const {
  return entries_[places_.at(id).first]->frames[0].id;
}

std::vector<Look> Witnesses::SampleLooks() const {
  constexpr std::size_t kSampleFrames = 12;
  // Only a camera that moves shows whether its clock is right.
  const auto liveliest = std::ranges::max_element(entries_, {}, [](const auto& entry) {
    return std::pair(Travel(entry->frames), entry->frames.size());
  });
  if (liveliest == entries_.end()) return {};
  const std::size_t size = (*liveliest)->frames.size();
  if (size >= kSampleFrames) return Hear(liveliest - entries_.begin())->looks;
  const std::vector<std::size_t> chosen = SpreadEvenly(entries_.size(), kSampleFrames / size);
  std::vector<Look> looks;
  OrderedMap(
      chosen.size(), [&](std::size_t k) { return Hear(chosen[k]); },
      [&](const auto& heard) { std::ranges::copy(heard->looks, std::back_inserter(looks)); });
  return looks;
}

}  // namespace frustum::witness
