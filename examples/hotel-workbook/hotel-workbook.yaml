kind: scheme
name: hotel-points
---
kind: partner
name: hotel-group
type: Hotel
time_zone: Europe/Lisbon
grant:
  schemes: [hotel-points]
  # A guest who is not yet a member is enrolled by the first stay.
  processes: [activity, enrolment]
---
kind: template
name: hotel-workbook
description: A month's stays under a title, with a totals row. A stay earns 10 points a euro and 50 a night.
partner: hotel-group
process: activity
format: {type: excel, sheet: Stays}
fields:
  - {name: folio, target: externalId, unique_key: true}
  - {name: member, column: Member Number, target: loyaltyId}
  - {name: hotel, target: location}
  - {name: checkout, column: Check-out, target: date, type: date, required: true}
  - {name: nights, type: integer, required: true}
  - {name: revenue, column: Room Revenue, target: amount, type: number, decimals: 2, required: true}
  - name: points
    target: value
    type: integer
    from_file: false
    transform: {type: arithmetic, formula: revenue * 10 + nights * 50, rounding: down}
  - {name: currency, target: currency, from_file: false, default: EUR}
  - {name: scheme, target: schemeId, from_file: false, default: hotel-points}
records:
  - name: totals
    role: footer
    match: {text: Total}
    fields:
      - {name: nights, start: 5, type: integer, total: {sum: nights}}
      - {name: revenue, start: 6, type: number, total: {sum: revenue}}
---
kind: integration
name: hotel-workbook
partner: hotel-group
template: hotel-workbook
parameters:
  auto_enrol: true
