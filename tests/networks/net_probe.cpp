// Runs a model on given tensors, and writes every output and gradient for the Python tests.
//
//   net_probe MODEL BATCH OUT MASK_POINTS

#include <iostream>

#include "train/models/pointnet/frustum_loss.hpp"

namespace frustum {
namespace {

void Probe(const std::vector<std::string>& arguments) {
  const TensorFile model = ReadSafetensors(arguments.at(1));
  FrustumNet net(ParseModelSpec(model.metadata, arguments.at(1)), Device(), /*seed=*/0);
  net.Import(model, arguments.at(1));

  const TensorFile file = ReadSafetensors(arguments.at(2));
  const auto reals = [&](const char* name) { return RestoreTensor(file.tensors.at(name)); };
  const auto indices = [&](const char* name) { return reals(name).to(at::kLong); };
  const FrustumBatch batch{reals("points"),           indices("labels"), indices("classes"),
                           reals("centers"),          reals("sizes"),    indices("heading_bins"),
                           reals("heading_residuals")};

  const Prediction prediction =
      net.Forward(batch.points, batch.classes, std::stoi(arguments.at(4)), Mode::kTrain);
  TensorFile out;
  out.tensors["log_probabilities"] = StoreTensor(prediction.logits.log_softmax(2));
  at::Tensor total = prediction.logits.new_zeros({});
  for (const LossTerm& term : FrustumLoss(prediction, batch, net.SizeTemplates())) {
    out.tensors["loss/" + std::string(term.name)] = StoreTensor(term.value);
    total = total + term.value;
  }
  total.backward();
  for (const auto& [name, tensor] : net.GetWeights().Tensors()) {
    const bool is_parameter = tensor.requires_grad();
    out.tensors[(is_parameter ? "gradient/" : "buffer/") + name] =
        StoreTensor(is_parameter ? tensor.grad() : tensor);
  }
  WriteSafetensors(arguments.at(3), out);
}

}  // namespace
}  // namespace frustum

int main(int argc, char** argv) {
  try {
    frustum::Probe({argv, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
