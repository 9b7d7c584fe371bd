kind: scheme
name: miles
---
kind: partner
name: airline
type: Airline
grant:
  schemes: [miles]
  processes: [enrolment]
---
kind: template
name: xml-enrolment
description: New members as XML, with their count on the root element.
partner: airline
process: enrolment
format:
  type: xml
  rows: Members/Member
records:
  - name: feed
    role: header
    match: {path: .}
    fields:
      - {name: programme}
      - {name: count, type: integer, required: true, total: {count: [body]}}
fields:
  - {name: id, target: loyaltyId, required: true}
  - {name: card, target: identity, sensitive: true}
  - {name: first_name, path: Name/Given, target: firstName}
  - {name: last_name, path: Name/Family, target: lastName, required: true}
  - {name: email, target: email}
  - {name: birth_date, target: birthDate, type: date}
  - {name: city, path: Address/City, target: city}
  - {name: country, path: Address/@country, target: country}
  - {name: programme, source: feed.programme, target: programme}
  - {name: scheme, target: schemeId, from_file: false, default: miles}
response:
  columns:
    - {source: cell, field: id}
    - {source: status}
    - {source: code}
    - {source: reason}
---
kind: integration
name: xml-enrolment
partner: airline
template: xml-enrolment
parameters:
  match_fields: [[email]]
