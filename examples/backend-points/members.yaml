kind: template
name: members
description: One member a row, each with an account in scheme 4321.
process: enrolment
fields:
  - {name: walletId, target: loyaltyId, required: true}
  - {name: identityValue, aliases: [identiyValue], target: identity, sensitive: true}
  - {name: scheme, target: schemeId, from_file: false, default: "4321"}
---
kind: integration
name: members
template: members
input:
  connection: exchange
  inbound: members/inbound
  # Enough for a local copy. Keep the default of 30 where partners upload over a network.
  stable_seconds: 3
