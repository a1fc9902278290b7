change_id: checkout-address-v2
contract_revision: address-2
coordinator: platform-payments

repositories:
  - name: checkout-api
    owns: [order-format, event-format]
    allow: [/orders.py, /tests.py]
    <<: &usual
      base: v1
      accept: python3 tests.py
      deploy: python3 "$REMIT_PLAN_DIR/production.py" deploy
      observe: python3 "$REMIT_PLAN_DIR/production.py" health
  - name: order-worker
    owns: [label-layout]
    allow: [/labels.py, /tests.py]
    <<: *usual
  - name: web-checkout
    owns: [address-form]
    allow: [/form.py, /tests.py]
    <<: *usual

sequence:
  - checkout-api-compatible
  - order-worker-compatible
  - web-checkout-producer
  - {name: checkout-api-cleanup, cleanup: true}

proof:
  - {name: journey, run: python3 seams.py journey}
  - {name: replay, run: python3 seams.py replay, repositories: [order-worker]}

remove_after: {name: no-old-orders, run: python3 production.py no-old-orders}

invariants:
  - If an order has both `address` and `address_line`, `address` wins
compatibility:
  inputs: The API takes `address_line` until clean-up
  outputs: Events have both forms until clean-up
  stored_data: The worker can always replay an event that has only `address_line`
