kind: template
name: nacha
description: Checks the order and the control totals of a standard (not ADV) NACHA file. Each entry is a row.
format: {type: fixed, width: 94, line_ends: either}
match: {text: "6"}
unknown_records: refuse
fields:
  # The last digit is 1 to 4 for a credit, and 5 to 9 for a debit.
  - {name: code, start: 2, length: 2, required: true, pattern: "[0-9][1-9]"}
  - {name: routing, start: 4, length: 8, required: true, type: integer, sign: unsigned}
  - {name: checkDigit, start: 12, length: 1}
  - {name: account, start: 13, length: 17, sensitive: true}
  - {name: amount, start: 30, length: 10, required: true, type: number, sign: unsigned, implied_decimals: 2}
  - {name: identification, start: 40, length: 15}
  - {name: receiver, start: 55, length: 22}
  - {name: trace, start: 80, length: 15}
records:
  # It starts like the file control, so it comes first.
  - {name: filler, role: filler, match: {regex: "9{94}"}}
  - name: fileHeader
    role: header
    match: {text: "1"}
    fields:
      - {name: destination, start: 4, length: 10}
      - {name: origin, start: 14, length: 10}
  - name: batchHeader
    role: batch_header
    match: {text: "5"}
    fields:
      - {name: company, start: 5, length: 16}
      - {name: entryClass, start: 51, length: 3}
  - {name: addenda, role: detail, match: {text: "7"}}
  - name: batchControl
    role: batch_footer
    match: {text: "8"}
    fields:
      - {name: entries, start: 5, length: 6, type: integer, total: &entries {count: [body, addenda]}}
      - {name: hash, start: 11, length: 10, type: integer, total: &hash {sum: routing, truncate: true}}
      - name: debits
        start: 21
        length: 12
        type: number
        implied_decimals: 2
        total: &debits {sum: amount, when: "${code:matches('.[5-9]')}"}
      - name: credits
        start: 33
        length: 12
        type: number
        implied_decimals: 2
        total: &credits {sum: amount, when: "${code:matches('.[1-4]')}"}
  - name: fileControl
    role: footer
    match: {text: "9"}
    fields:
      - {name: batches, start: 2, length: 6, type: integer, total: {count: [batchHeader]}}
      - {name: entries, start: 14, length: 8, type: integer, total: *entries}
      - {name: hash, start: 22, length: 10, type: integer, total: *hash}
      - {name: debits, start: 32, length: 12, type: number, implied_decimals: 2, total: *debits}
      - {name: credits, start: 44, length: 12, type: number, implied_decimals: 2, total: *credits}
