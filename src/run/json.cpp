#include <nlohmann/json.hpp>

#include "run/node.hpp"

namespace warpstep::run {
namespace {

using Json = nlohmann::ordered_json;

struct Convert {
  Json operator()(const Node::Table& table) const {
    Json object = Json::object();
    for (const Node& entry : table) object[entry.key] = std::visit(*this, entry.value);
    return object;
  }
  Json operator()(const Node::List& list) const {
    Json array = Json::array();
    for (const Node& item : list) array.push_back(std::visit(*this, item.value));
    return array;
  }
  template <class Scalar>
  Json operator()(const Scalar& scalar) const {
    return scalar;
  }
};

}  // namespace

std::string to_json(const Node& node) {
  // A file's name need not be UTF-8, and a report must come out all the same.
  return std::visit(Convert{}, node.value).dump(2, ' ', false, Json::error_handler_t::replace) +
         '\n';
}

}  // namespace warpstep::run
