kind: scheme
name: card-points
overdraft: true
---
kind: partner
name: card-issuer
type: Credit Card
grant:
  schemes: [card-points]
  processes: [activity, enrolment]
  # A returned purchase has a negative amount, and takes points back.
  debit: true
---
kind: template
name: card-issuer
partner: card-issuer
description: Card purchases in records of 80 characters, which earn points by their date and category.
process: activity
format: {type: fixed, width: 80}
match: {text: D}
fields:
  - {name: reference, start: 2, length: 12, target: externalId, unique_key: true}
  - {name: member, start: 14, length: 10, target: loyaltyId}
  - {name: cardEnding, start: 24, length: 4}
  - {name: date, start: 28, length: 8, target: date, type: date, date_format: yyyyMMdd, required: true}
  - name: amount
    start: 36
    length: 9
    target: amount
    type: number
    implied_decimals: 2
    sign: overpunch
    required: true
  - {name: category, start: 45, length: 4}
  - {name: merchant, start: 49, length: 32, target: description}
  - {name: currency, target: currency, from_file: false, default: USD}
  - {name: scheme, target: schemeId, from_file: false, default: card-points}
  - name: points
    target: value
    type: integer
    from_file: false
    # A purchase under a dollar earns nothing, and is answered SK.
    filter: ${header_value:equals(0):not()}
    transform:
      type: rates
      amount: amount
      date: date
      by: category
      rounding: down
      periods:
        - {rate: 1}
        - {key: "5812", rate: 3}
        - {key: "5411", rate: 1}
        - {key: "5411", rate: 2, first_day: 2026-02-01}
records:
  - name: header
    role: header
    match: {text: H}
    fields:
      - {name: created, start: 2, length: 8, type: date, date_format: yyyyMMdd, required: true}
      - {name: number, start: 10, length: 6, type: integer, required: true}
  - name: trailer
    role: footer
    match: {text: T}
    fields:
      - {name: rows, start: 2, length: 8, type: integer, total: {count: [body]}}
      - {name: amount, start: 10, length: 13, type: number, implied_decimals: 2, sign: overpunch, total: {sum: amount}}
response:
  record_length: 80
  header_records:
    - columns:
        - {source: constant, text: H}
        - {source: file, field: header.created, date_format: yyyyMMdd, length: 8}
        - {source: file, field: header.number, length: 6}
  columns:
    - {source: constant, text: D}
    - {source: cell, field: reference}
    - {source: status}
    - {source: code}
    - {source: value, field: points, sign: overpunch, length: 9}
    - {source: message}
  footer_records:
    - columns:
        - {source: constant, text: T}
        - {source: count, rows: successes, length: 8}
        - {source: count, rows: failures, length: 8}
        - {source: sum, field: points, rows: successes, sign: overpunch, length: 13}
---
kind: integration
name: card-issuer
partner: card-issuer
template: card-issuer
parameters: {auto_enrol: true}
