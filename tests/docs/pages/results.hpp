#include "tests/docs/shop.hpp"

// The page's own.
#include "declarations.inc"

struct Surroundings : docs::Shop {
  Surroundings()
      : Shop(R"(<mapper namespace="shop">
      <resultMap id="order" type="Order"><id property="id" column="id"/><result property="state" column="state"/>
        <collection property="lines" ofType="Line">
          <id property="sku" column="sku"/><result property="price" column="price"/>
        </collection></resultMap>
      <select id="orders" resultMap="order">SELECT 1 AS id, 'shipped' AS state, sku, price FROM item</select>
    </mapper>)") {}

  void call_functions() {
    const Order order = db.select_list<Order>("shop.orders").at(0);
    docs::expect(order.state == State::shipped && order.lines.size() == 2);
  }
};
