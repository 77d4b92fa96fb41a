// Prints the table of operations as JSON, for generate.py. It needs only core/operations.cc.
#include <iomanip>
#include <iostream>
#include <vector>

#include "tenfold/operations.h"

namespace {

using tenfold::OpInfo;
using tenfold::OptionInfo;

void print_names(const std::vector<std::string_view>& names) {
  const char* separator = "";
  std::cout << '[';
  for (const std::string_view name : names) {
    std::cout << separator << std::quoted(name);
    separator = ", ";
  }
  std::cout << ']';
}

void print(const OptionInfo& option) {
  std::cout << R"("name": )" << std::quoted(option.name) << R"(, "default": )"
            << std::quoted(option.default_text) << R"(, "help": )" << std::quoted(option.help);
}

void print(const OpInfo& op) {
  std::vector<std::string_view> options;
  for (const OptionInfo& option : tenfold::options()) {
    if (op.takes(option.option)) options.push_back(option.name);
  }
  std::vector<std::string_view> results;
  for (const tenfold::ResultInfo& result : op.results) results.push_back(result.name);
  std::cout << R"("name": )" << std::quoted(op.name) << R"(, "summary": )"
            << std::quoted(op.summary) << R"(, "cudnn_mode": )" << std::quoted(op.cudnn_mode)
            << R"(, "differentiable": )" << op.differentiable() << R"(, "needs_elements": )"
            << op.needs_elements() << R"(, "options": )";
  print_names(options);
  std::cout << R"(, "results": )";
  print_names(results);
}

template <class Row>
void print_rows(std::span<const Row> rows) {
  for (const Row& row : rows) {
    std::cout << (&row == rows.data() ? "{" : ",\n{");
    print(row);
    std::cout << '}';
  }
}

}  // namespace

int main() {
  std::cout << std::boolalpha << R"({"options": [)";
  print_rows(tenfold::options());
  std::cout << R"(], "operations": [)";
  print_rows(tenfold::operations());
  std::cout << "]}\n";
}
