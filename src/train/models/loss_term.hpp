#pragma once

#include <string_view>
#include <vector>

#include <ATen/core/Tensor.h>

namespace frustum {

/// One weighted term of a loss, averaged over the batch. The loss is the sum of its terms.
struct LossTerm {
  std::string_view name;
  at::Tensor value;
};

inline at::Tensor SumOf(const std::vector<LossTerm>& terms) {
  at::Tensor sum = terms.at(0).value;
  for (std::size_t k = 1; k < terms.size(); ++k) sum = sum.add(terms[k].value);
  return sum;
}

/// The loss of some of a batch's samples.
struct PartialLoss {
  std::vector<LossTerm> terms;  ///< Averaged over those samples.
  double share = 1;             ///< Theirs of the whole batch, over all ranks.
};

}  // namespace frustum
