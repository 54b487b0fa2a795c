#include "tests/sharding/differential/grammar.hpp"

namespace sqlweave::testing {
namespace {

void add_pieces(Form& form, std::string_view rest) {
  while (!rest.empty()) {
    const std::size_t open = std::min(rest.find('{'), rest.size());
    const std::size_t end = std::min(rest.find('}'), rest.size() - 1) + 1;
    const std::string_view call = open < end ? rest.substr(open + 1, end - open - 2) : "";
    form.pieces.push_back({std::string(rest.substr(0, open)), text::split_list(call, ' ')});
    rest.remove_prefix(end);
  }
}

Form parse_form(std::string_view line) {
  const std::size_t space = std::min(line.find(' '), line.size());
  Form form{.weight = static_cast<unsigned>(std::stoul(std::string(line.substr(0, space))))};
  line = text::trim(line.substr(space));
  if (line.starts_with('[')) {
    const std::size_t close = line.find(']');
    for (const std::string& need : text::split_list(line.substr(1, close - 1), ' ')) {
      form.needs.push_back(text::split_list(need));
    }
    line = text::trim(line.substr(close + 1));
  }
  add_pieces(form, line);
  return form;
}

}  // namespace

Grammar parse_grammar(std::string_view source) {
  Grammar grammar;
  std::string name;
  for (const std::string& line : text::split_list(source, '\n')) {
    if (text::is_digit(line.front())) {
      grammar.at(name).forms.push_back(parse_form(line));
    } else if (line.front() == '|') {
      add_pieces(grammar.at(name).forms.back(), std::string_view(line).substr(1));
    } else if (line.front() != '#') {
      const Words heading = text::split_list(line.substr(0, line.find(':')), ' ');
      name = heading.front();
      grammar[name].parameters.assign(heading.begin() + 1, heading.end());
    }
  }
  return grammar;
}

}  // namespace sqlweave::testing
