#pragma once

#include <string>
#include <vector>

#include "train/models/conv.hpp"
#include "train/models/detr/detr_files.hpp"

namespace frustum {

/// DETR's encoder and decoder (Carion et al. 2020), for inference. It has the tensor names of
/// `facebook/detr-resnet-50`.
class DetrTransformer {
 public:
  DetrTransformer(ConvStore& store, const DetrShape& shape);

  /// From images x rows x columns x width features to images x queries x width.
  at::Tensor Forward(const at::Tensor& features) const;

 private:
  struct Norm {
    at::Tensor scale;
    at::Tensor bias;

    Norm(Weights& weights, const std::string& name, std::int64_t width);
    at::Tensor Forward(const at::Tensor& x) const;
  };

  // These two add their result to `x`, and normalise the sum.
  struct Attention {
    const Conv* query;
    const Conv* key;
    const Conv* value;
    const Conv* output;
    Norm norm;
    std::int64_t heads;

    Attention(ConvStore& store, const std::string& name, std::int64_t width,
              std::int64_t head_count);
    at::Tensor Forward(const at::Tensor& x, const at::Tensor& queries, const at::Tensor& keys,
                       const at::Tensor& values) const;
  };
  struct FeedForward {
    const Conv* first;
    const Conv* second;
    Norm norm;

    FeedForward(ConvStore& store, const std::string& prefix, std::int64_t width,
                std::int64_t hidden);
    at::Tensor Forward(const at::Tensor& x) const;
  };

  struct EncoderLayer {
    Attention self;
    FeedForward feed;
  };
  struct DecoderLayer {
    Attention self;
    Attention cross;
    FeedForward feed;
  };

  std::vector<EncoderLayer> encoder_;
  std::vector<DecoderLayer> decoder_;
  Norm last_norm_;
  at::Tensor query_places_;
};

/// A dense layer whose weights are to be imported.
inline const Conv* AddDense(ConvStore& store, const std::string& name, std::int64_t inputs,
                            std::int64_t outputs) {
  return store.Add(name, {.inputs = inputs, .outputs = outputs, .deviation = 1});
}

}  // namespace frustum
