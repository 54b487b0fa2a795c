#include <fmt/core.h>

#include <algorithm>

#include "interceptors/src/sharding/rewrite/branch.hpp"

namespace sqlweave::sharding {
namespace {

/// Follows one ENUM or SET column of a MySQL table through a statement.
class EnumColumn {
 public:
  EnumColumn(const TableUse& use, std::size_t index)
      : use_(use), tokens_(use.tokens), index_(index), column_(use.schema.columns[index]) {}

  void keep_order(Editor& editor) const {
    const analysis::Block& block = use_.block;
    for (std::uint32_t at = block.whole.begin; at < block.whole.end; at = tokens_.dotted_end(at)) {
      if (tokens_.starts(at, {"order", "by"}) && sorts_this_block(at)) {
        for (const analysis::OrderItem& item : analysis::order_items(tokens_, sort_list(at))) {
          keep_order_of(item.expression, editor);
        }
      } else if (use_.column_at(at) == index_ && is_used_as_number({at, tokens_.dotted_end(at)})) {
        refuse("as a number");
      }
    }
    if (is_selected() && is_sorted_further_out()) {
      refuse("to sort a subquery's rows");
    }
  }

 private:
  [[noreturn]] void refuse(std::string_view how) const {
    throw Refusal("enum-in-union",
                  fmt::format("across several tables of {} its column {} is text, so it cannot be used "
                              "{}; compare and sort it by name",
                              use_.reference.table->rule.name, column_.name, how));
  }

  /// The block's own ORDER BY, or that of one of its windows.
  [[nodiscard]] bool sorts_this_block(std::uint32_t order) const {
    return use_.syntax.block_at(order) == use_.place.block;
  }

  [[nodiscard]] TokenRange sort_list(std::uint32_t order) const {
    const TokenRange rest{order + 2, use_.block.whole.end};
    return {rest.begin,
            tokens_.find(rest, {")", "limit", "offset", "fetch", "for", "lock", "rows", "range", "separator"})};
  }

  void keep_order_of(TokenRange expression, Editor& editor) const {
    const std::optional<TokenRange> sorted = analysis::sorted_expression(tokens_, use_.items, expression);
    if (!sorted) {
      refuse("where ORDER BY counts positions after a *");
    }
    if (use_.column(*sorted) != index_) {
      return;
    }
    if (!column_.declared_type.starts_with("enum(")) {
      refuse("to sort");
    }
    const std::string members = column_.declared_type.substr(std::string_view("enum(").size());
    editor.replace(expression, [&out = editor.out(), column = *sorted, members] {
      out.append("FIELD(").copy(column).append(", ").append(members);
    });
  }

  [[nodiscard]] bool is_used_as_number(TokenRange name) const {
    const analysis::Words arithmetic{"+", "-", "/", "%", "&", "|", "div", "mod"};
    const analysis::Words comparisons{"=", "<>", "!=", "<", "<=", ">", ">=", "between", "in", "(", "not"};
    std::uint32_t operand = name.end;
    while (tokens_.is_any(operand, comparisons)) {
      ++operand;
    }
    return tokens_.is_any(name.end, arithmetic) || tokens_.is_any(name.begin - 1, arithmetic) ||
           tokens_.is(name.end, "*") || (operand != name.end && tokens_[operand].kind == TokenKind::number) ||
           (tokens_.is_any(name.begin - 1, {"=", "<>", "!=", "<", "<=", ">", ">="}) &&
            tokens_[name.begin - 2].kind == TokenKind::number) ||
           (tokens_.is(name.begin - 1, "(") && tokens_.is_any(name.begin - 2, {"sum", "avg"}) &&
            tokens_.is(name.end, ")"));
  }

  [[nodiscard]] bool is_selected() const {
    return use_.takes_all_columns() ||
           std::any_of(use_.items.begin(), use_.items.end(),
                       [&](const analysis::SelectItem& item) { return use_.column(item.expression) == index_; });
  }

  /// Whether an ORDER BY outside the block names the column, an alias for it, or a position.
  [[nodiscard]] bool is_sorted_further_out() const {
    const auto may_mean_it = [&](std::uint32_t at) {
      const auto is_its_alias = [&](const analysis::SelectItem& item) {
        return item.alias && use_.column(item.expression) == index_ && tokens_.names(at, tokens_.name(*item.alias));
      };
      return tokens_.names(at, column_.name) || std::any_of(use_.items.begin(), use_.items.end(), is_its_alias) ||
             (tokens_[at].kind == TokenKind::number && tokens_.is_any(at - 1, {"by", ","}));
    };
    for (std::uint32_t at = 0; at < tokens_.size(); ++at) {
      if (tokens_.starts(at, {"order", "by"}) && !use_.block.whole.contains(at)) {
        const TokenRange rest{at + 2, tokens_.size()};
        const TokenRange list{rest.begin, tokens_.find(rest, {")", "limit"})};
        if (tokens_.find_if(list, may_mean_it) != list.end) {
          return true;
        }
      }
    }
    return false;
  }

  const TableUse& use_;
  const analysis::Tokens& tokens_;
  std::size_t index_;
  const Column& column_;
};

}  // namespace

void keep_enum_order(const TableUse& use, Editor& editor) {
  const std::vector<std::size_t> named = use.named_columns();
  for (std::size_t index = 0; index < use.schema.columns.size(); ++index) {
    if (use.schema.columns[index].type == ColumnType::enumeration &&
        (use.takes_all_columns() || std::binary_search(named.begin(), named.end(), index))) {
      EnumColumn(use, index).keep_order(editor);
    }
  }
}

void complete_grouping(const TableUse& use, Editor& editor) {
  const analysis::Clause& group = use.block.group;
  if (use.tokens.dialect() == Dialect::sqlite || !group.present() || use.tokens.contains(group.body, {"rollup"})) {
    return;
  }
  std::vector<std::size_t> grouped;
  for (const TokenRange item : use.tokens.split(group.body)) {
    const TokenRange meant =
        use.column(item) ? item : analysis::sorted_expression(use.tokens, use.items, item).value_or(item);
    if (const std::optional<std::size_t> column = use.column(meant)) {
      grouped.push_back(*column);
    }
  }
  const auto is_grouped = [&](std::size_t column) {
    return std::find(grouped.begin(), grouped.end(), column) != grouped.end();
  };
  if (!std::all_of(use.schema.primary_key.begin(), use.schema.primary_key.end(), is_grouped)) {
    return;
  }
  const std::vector<std::size_t> named = use.named_columns();
  const bool all = use.takes_all_columns();
  std::string more;
  for (std::size_t index = 0; index < use.schema.columns.size(); ++index) {
    const Column& column = use.schema.columns[index];
    if (!is_grouped(index) && ((all && !column.hidden) || std::binary_search(named.begin(), named.end(), index))) {
      more += fmt::format(", {}.{}", use.tokens[use.exposed_name].text, quote_name(column.name, use.tokens.dialect()));
    }
  }
  editor.append_to(group.body, more);
}

}  // namespace sqlweave::sharding
